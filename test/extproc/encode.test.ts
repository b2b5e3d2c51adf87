import { describe, expect, test } from "vitest";
import { encodeAnswer } from "../../src/extproc/encode.js";
import { ToEnvoy } from "../../src/extproc/proto.js";

describe("a new body", () => {
  // Each size needs one more byte to state its length.
  test.each([1, 128, 16_384, 2_097_152])("of %i bytes is sent uncopied, as the library would encode it", (size) => {
    const body = Buffer.alloc(size, "x");
    const [, ...replacement] = encodeAnswer("responseBody", { body, last: false });
    const expected = ToEnvoy.encode({ responseBody: { changes: { body: { replace: body } } } }).finish();
    expect(Buffer.concat(replacement).equals(expected)).toBe(true);
    expect(replacement.at(-1)).toBe(body);
  });

  test("that is empty clears the old one", () => {
    const pieces = encodeAnswer("responseBody", { body: Buffer.alloc(0), last: false });
    expect(ToEnvoy.decode(Buffer.concat(pieces)).responseBody.changes.body).toEqual({ clear: true });
  });

  test("does not displace a refusal", () => {
    const localReply = { reason: "overloaded", httpStatus: 503, contentType: "text/plain", body: "Busy" };
    const pieces = encodeAnswer("requestBody", { body: Buffer.from("x"), localReply, last: true });
    expect(ToEnvoy.decode(Buffer.concat(pieces)).phase).toBe("localReply");
  });
});
