export const KIB = 1024;
export const MIB = 1024 * KIB;

const repeated = (unit, length) => unit.repeat(Math.floor(length / Buffer.byteLength(unit)));

/** Each gives a JSON value of at most `length` bytes. */
export const SHAPES = {
  base64: (length) => `"${repeated("iVBORw0KGgoAAAANSUhEUgAA+/9z", length - 2)}"`,
  text: (length) =>
    `"${repeated(String.raw`The probe said \"not ready\" at 02:13,\nsee C:\\logs for the café's node.\t`, length - 2)}"`,
  dense: (length) => `[${repeated('{"id":1234,"ok":true,"tags":["a","bc"],"at":-12.5,"by":null},', length - 3)}0]`,
};

/** A JSON-RPC request of exactly `size` bytes. */
export function body(size, value = SHAPES.base64, method = "tools/call") {
  const head = `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{"name":"get_deploy","arguments":{"data":`;
  const text = head + value(size - head.length - 3);
  return Buffer.from(`${text}${" ".repeat(size - Buffer.byteLength(text) - 3)}}}}`);
}
