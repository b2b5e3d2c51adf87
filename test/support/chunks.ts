import fc from "fast-check";

/** Places at which to split a body. */
export const cuts = fc.array(fc.nat(), { maxLength: 12 });

export function splitAt(bytes, at) {
  const offsets = [0, ...at.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return offsets.slice(1).map((end, index) => bytes.subarray(offsets[index], end));
}
