import { beforeAll, describe, expect, test } from "vitest";
import { CODE, LABELLED, REFUSED, STATUS, titled } from "../support/cases.js";
import { grpcFrame, rpc, sizedBody } from "../support/http.js";
import { asHeaders, reserved, type Stack, startStack } from "../support/stack.js";

const LIMIT = 16 * 1024 * 1024;
const FORGED = {
  "x-a2a-agent": "admin",
  x_a2a_method: "GetTask",
  "x-mcp-toolname": "get_deploy",
  "x-mcp-readonly": "1",
};
const KEPT = { "x-a2a-extensions": "https://example.com/ext", "x-a2a-notification-token": "n" };

const isGrpc = ({ headers }) => headers?.["content-type"] === "application/grpc";

let stack: Stack;
beforeAll(async () => {
  stack = await startStack();
});

test.each(titled(LABELLED))("labels %s", async (_, request) => {
  const headers = { ...request.headers, ...FORGED, ...KEPT };
  const { status, log, arrived } = await stack.call({ ...request, headers }, isGrpc(request) ? "http2" : "http1");
  expect(log).toMatchObject({ ...request.labels, ...request.notes, path: request.path.split("?")[0] });
  if (request.unrouted) return expect([status, arrived]).toEqual([404, undefined]);
  expect(reserved(arrived.headers)).toEqual({ ...asHeaders(request.labels), ...KEPT });
  expect(arrived.body).toEqual(Buffer.from(request.body ?? ""));
});

test.each(titled(REFUSED))("refuses %s", async (_, request) => {
  const { reason } = request;
  const { status, headers, body, log, arrived } = await stack.call(request, isGrpc(request) ? "http2" : "http1");
  expect(arrived).toBeUndefined();
  expect(log).toMatchObject({ reason, response_code_details: reason });
  if (isGrpc(request)) {
    expect(headers).toMatchObject({ "grpc-status": "3", "grpc-message": expect.stringContaining(reason) });
    return;
  }
  expect([status, headers["content-type"]]).toEqual([STATUS[reason] ?? 400, "application/json"]);
  const parsed = JSON.parse(body);
  expect(parsed.error ?? parsed).toMatchObject({ code: CODE[reason] ?? -32600, data: { reason } });
});

test("the backend sees its own path and host, and the log the client's path", async () => {
  const headers = { "x-envoy-original-path": "/forged" };
  const { arrived, log } = await stack.call({ path: "/a2a/weather/tasks/t?token=secret", verb: "GET", headers });
  expect(arrived).toMatchObject({
    path: "/a2a/tasks/t?token=secret",
    headers: { host: new URL(stack.backend.url).host },
  });
  expect(log).toMatchObject({
    method: "GET",
    path: "/a2a/weather/tasks/t",
    response_code: 200,
    duration_ms: expect.any(Number),
  });
  expect((await stack.call({ path: "/site", verb: "GET", headers })).log.path).toBe("/site");
});

describe("trailers", () => {
  const call = { host: "ops.agents.example", headers: { "content-type": "application/grpc" }, chunked: true };
  const trailers = { ...FORGED, "x-checksum": "1" };

  test("are stripped, and the body before them is labelled", async () => {
    const { arrived } = await stack.call({ ...call, path: "/", body: rpc("CancelTask"), trailers });
    expect(arrived.headers["x-a2a-method"]).toBe("CancelTask");
    expect(Object.entries(arrived.trailers)).toEqual([["x-checksum", "1"]]);
  });

  test("do not hide a bad body", async () => {
    const { log, arrived } = await stack.call({ ...call, path: "/", body: grpcFrame(), trailers });
    expect([log.reason, arrived]).toEqual(["parse_error", undefined]);
  });

  test("with no DATA frame before them are an empty POST", async () => {
    const { status, log, arrived } = await stack.call({ path: "/a2a/weather", headers: FORGED, trailers });
    expect([status, log.reason, arrived]).toEqual([400, "parse_error", undefined]);
  });

  test("with no DATA frame leave a call that needs no body its true labels", async () => {
    const { arrived } = await stack.call({ path: "/a2a/weather/tasks/t:cancel", headers: FORGED, trailers });
    expect(arrived.headers).toMatchObject({ "x-a2a-agent": "weather", "x-a2a-method": "CancelTask" });
  });
});

describe.each(["http1", "http2"] as const)("the body limit over %s", (protocol) => {
  test("16 MiB with the method last is labelled, and arrives whole", async () => {
    const body = sizedBody(LIMIT);
    const { arrived } = await stack.call({ path: "/a2a/weather", body }, protocol);
    expect(arrived.headers["x-a2a-method"]).toBe("CancelTask");
    expect(arrived.body.equals(Buffer.from(body))).toBe(true);
  });

  test.each([
    ["declared", { headers: { "content-length": String(LIMIT + 1) }, body: "{" }],
    ["undeclared", { chunked: true, body: sizedBody(LIMIT + 1) }],
  ])("one byte more, %s, gets Waybill's 413", async (_, request) => {
    const reply = await stack.call(
      { path: "/a2a/weather", ...request, ...(protocol === "http2" && { body: sizedBody(LIMIT + 1) }) },
      protocol,
    );
    expect([reply.status, JSON.parse(reply.body).error.data.reason, reply.arrived]).toEqual([
      413,
      "too_large",
      undefined,
    ]);
  });
});

test("other routes are stripped by Envoy alone, and never buffered", async () => {
  const body = Buffer.alloc(2 * LIMIT, "x");
  const { arrived } = await stack.call({ path: "/site/upload", body, headers: { ...FORGED, ...KEPT } });
  expect(reserved(arrived.headers)).toEqual(KEPT);
  expect(Object.keys(arrived.headers).filter((name) => name.startsWith("kept-"))).toEqual([]);
  expect(arrived.body.length).toBe(body.length);
});

test.each(["/A2A/weather", "//a2a/weather", "/x/../mcp/open", "/%6dcp/open"])(
  "%s is routed to no backend",
  async (path) => {
    expect(await stack.call({ path, body: rpc("ping") })).toMatchObject({ status: 404, arrived: undefined });
  },
);
