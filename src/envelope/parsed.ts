// For the parts that read payloads: JSON that has been parsed, and may have any shape.

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
