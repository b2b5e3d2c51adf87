// Envoy's own answers to requests that never pass its filters, which must not be lost on their way past the gate.
import { connect } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { startEnvoy } from "../harness/processes.js";
import { type Stack, startStack } from "../support/stack.js";

const MEBIBYTE = 2 ** 20;
const head = (path, ...headers) => [`POST ${path} HTTP/1.1`, "host: gateway", ...headers, "", ""].join("\r\n");
const CHUNKED = "transfer-encoding: chunked";

const REQUESTS: [string, number, (path: string) => string][] = [
  ["a header of 70 KB", 431, (path) => head(path, `x-long: ${"a".repeat(70_000)}`)],
  ["a query of 70 KB", 431, (path) => head(`${path}?${"a".repeat(70_000)}`)],
  ["120 headers", 431, (path) => head(path, ...Array.from({ length: 120 }, (_, index) => `x-${index}: a`))],
  ["no HTTP at all", 400, () => "hello\r\n\r\n"],
  ["a length that is no number", 400, (path) => head(path, "content-length: many")],
  ["two kinds of length", 400, (path) => head(path, "content-length: 2", CHUNKED)],
  ["a broken chunk", 400, (path) => `${head(path, CHUNKED)}zz\r\n`],
  ["an unknown transfer encoding", 501, (path) => head(path, "transfer-encoding: gzip")],
  ["a broken host", 400, (path) => `GET ${path} HTTP/1.1\r\nhost: a b\r\n\r\n`],
  ["no host", 400, (path) => `GET ${path} HTTP/1.1\r\n\r\n`],
  ["a fragment", 400, (path) => head(`${path}#a`)],
  ["an upgrade", 403, (path) => head(path, "connection: upgrade", "upgrade: websocket")],
  ["a CONNECT", 404, () => "CONNECT gateway:1 HTTP/1.1\r\nhost: gateway:1\r\n\r\n"],
  ["a body that grows too large", 413, (path) => `${head(path, CHUNKED)}300000\r\n${"a".repeat(3 * MEBIBYTE)}`],
  ["headers that never end", 408, (path) => head(path).slice(0, -2)],
];

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({
    config: ({ url }) => ({
      maxBodyBytes: MEBIBYTE,
      mcp: { servers: { http: { url: `${url}/a` }, "in-band": { url: `${url}/b`, errors: "in-band" } } },
      gate: { listen: "127.0.0.1:0" },
    }),
    patch: ({ manager }) => Object.assign(manager, { request_headers_timeout: "2s" }),
  });
});
afterAll(() => stack?.stop());

/** Undefined if the connection ends with no answer. */
function statusOf(request: string, { url } = stack.envoy): Promise<number | undefined> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  socket.write(request);
  return new Promise<number | undefined>((resolve) => {
    socket.on("data", (reply) => resolve(Number(String(reply).split(" ")[1])));
    socket.on("error", () => {}).on("close", () => resolve(undefined));
  }).finally(() => socket.destroy());
}

describe.each(["http", "in-band"])("errors: %s", (mode) => {
  test.each(REQUESTS)("%s gets %i", async (_, status, request) => {
    expect([await statusOf(request(`/mcp/${mode}`)), stack.backend.received]).toEqual([status, []]);
  });

  test("a body that is declared too large gets 413 before it is sent", async () => {
    expect(await statusOf(head(`/mcp/${mode}`, `content-length: ${MEBIBYTE + 1}`))).toBe(413);
  });
});

test("an HTTP/1 request that Envoy sheds gets 500", async () => {
  const bootstrap = parse(stack.bootstrap);
  const { resource_monitors, loadshed_points } = bootstrap.overload_manager;
  resource_monitors[0].typed_config.max_heap_size_bytes = 1;
  bootstrap.overload_manager = { resource_monitors, loadshed_points: loadshed_points.slice(0, 1) };
  const full = await startEnvoy(JSON.stringify(bootstrap));
  await expect.poll(() => statusOf(head("/mcp/http", "content-length: 0"), full), { timeout: 20_000 }).toBe(500);
  await full.stop();
});
