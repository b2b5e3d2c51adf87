import { expect, test } from "vitest";
import { Excerpt } from "../../src/envelope/excerpt.js";
import { echoesId } from "../../src/mcp/rpc-id.js";
import { MAX_PROOF_BYTES, saysSessionIsUnknown } from "../../src/mcp/unknown-session.js";

const error = (code, message, more = {}) =>
  JSON.stringify({ jsonrpc: "2.0", id: null, error: { code, message }, ...more });
const TYPESCRIPT = error(-32001, "Session not found");
const says = (body, status = 404) => saysSessionIsUnknown(status, Buffer.from(body));

test.each([
  ["TypeScript", TYPESCRIPT],
  ["TypeScript, respelt", '\ufeff{\r\n "error": { "message": "Session not f\\u006fund", "code": -32001 }\r\n}\r\n'],
  ["Python 1", error(-32600, "Session not found", { id: "server-error" })],
  ["Python 2", error(-32600, "Not Found: Session has been terminated")],
  ["Kotlin", error(-32000, "Session not found")],
  ["Java", '{"cause":null,"stackTrace":[],"jsonRpcError":{"code":-32603,"message":"Session not found: 1f"}}'],
  ["Go", "session not found\n"],
  ["Rust", "Not Found: Session not found"],
])("%s says that a session is unknown, but only with a 404", (_, body) => {
  expect([says(body), says(body, 400), says(body, 200)]).toEqual([true, false, false]);
});

test.each([
  ["nothing", ""],
  ["an error page", "<h1>404 Not Found</h1>"],
  ["the words among others", "Deleted 3 rows, but then: session not found"],
  ["the code alone", error(-32001, "Request timed out")],
  ["the words with a tool's code", error(-32602, "Session not found")],
  ["a result beside the error", error(-32001, "Session not found", { result: {} })],
  ["a second document", `${TYPESCRIPT}{"result":{}}`],
  ["a batch", `[${TYPESCRIPT}]`],
  ["an event", `data: ${TYPESCRIPT}\n\n`],
  ["too much", TYPESCRIPT + " ".repeat(MAX_PROOF_BYTES)],
])("%s does not", (_, body) => {
  expect(says(body)).toBe(false);
});

test.each([
  ["1", "1.0", true],
  ["1", '"1"', true],
  ["-0", "0", true],
  ["1.5", "1", true],
  ["9007199254740993", "9007199254740992", true],
  ["1e30", "-9223372036854775808", true],
  ["1e30", "9223372036854775807", true],
  ["1e30", "1", false],
  ["1", "-9223372036854775808", false],
  ["1e999", "null", true],
  ["-1e999", "null", true],
  ['"\\ud800"', '"\\ufffd"', true],
  ["null", "null", true],
  ["1", "2", false],
  ["1", "null", false],
  ['"null"', "null", false],
  ["null", '"null"', false],
  ['"undefined"', undefined, false],
])("the id %s is answered by %s: %s", (sent, echo, expected) => {
  expect(echoesId(echo && new Excerpt("text", echo), sent)).toBe(expected);
});
