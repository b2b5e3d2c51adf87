// However Waybill fails or Envoy is set up, nothing reaches a backend with a forged or missing label.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterEach, describe, expect, test } from "vitest";
import { ROOT, startWaybill, until } from "../harness/processes.js";
import { rpc } from "../support/http.js";
import { metricsOf, reserved, type Stack, standardConfig, startStack } from "../support/stack.js";

const FORGED = { "x-a2a-method": "GetTask", "x-a2a-access": "read" };
const CANCEL = { path: "/a2a/weather", body: rpc("CancelTask"), headers: FORGED };
const SITE = { path: "/site", body: "a=b", headers: FORGED };

let stack: Stack;
afterEach(() => stack.stop());

/** A request whose headers Waybill has answered, and whose body has not been sent. */
async function halfSent() {
  const headers = { ...FORGED, "content-length": CANCEL.body.length + 1 };
  const outgoing = request(`${stack.envoy.url}${CANCEL.path}`, { method: "POST", headers, agent: false });
  const status = new Promise((resolve) =>
    outgoing.on("response", (reply) => text(reply).then(() => resolve(reply.statusCode))),
  );
  outgoing.on("error", () => {}).write(" ");
  await until("an open call", async () => (await metricsOf(stack.waybill)).waybill_open_calls === 1);
  return { status, finish: () => outgoing.end(CANCEL.body), abort: () => outgoing.destroy() };
}

test("while Waybill throws", async () => {
  stack = await startStack({ env: { NODE_OPTIONS: `--import=${ROOT}test/support/sabotage.mjs` } });
  const sabotaged = [
    { headers: { ...FORGED, "x-throw": "1" } },
    { body: rpc("throw") },
    { body: rpc("throw later") },
    { trailers: { "x-throw": "1" } },
  ];
  for (const change of sabotaged)
    expect(await stack.call({ ...CANCEL, ...change })).toMatchObject({ status: 503, arrived: undefined });
  expect((await stack.call(CANCEL)).arrived.headers["x-a2a-method"]).toBe("CancelTask");
  expect(await metricsOf(stack.waybill)).toMatchObject({ waybill_faults_total: 4, waybill_open_calls: 0 });
});

test("while Waybill hangs", async () => {
  stack = await startStack({ patch: ({ label }) => Object.assign(label, { message_timeout: "1s" }) });
  stack.waybill.child.kill("SIGSTOP");
  const { status, arrived, log } = await stack.call(CANCEL);
  expect([status, arrived, log.a2a_method ?? null]).toEqual([504, undefined, null]);
  expect((await stack.call(SITE)).status).toBe(200);
});

test("while Waybill is gone; other routes keep working, and all recovers", async () => {
  stack = await startStack();
  const open = await halfSent();
  await stack.waybill.stop("SIGKILL");
  open.finish();
  expect(await open.status).toBe(503);
  await stack.envoy.line({ response_code: 503 });
  expect(await stack.call(CANCEL)).toMatchObject({ status: 503 });
  expect(stack.backend.received).toEqual([]);
  expect(reserved((await stack.call(SITE)).arrived.headers)).toEqual({});

  await startWaybill(["--config", stack.configFile, "--listen", stack.waybill.listen]);
  await until("recovery", async () => (await stack.call(CANCEL)).status === 200);
});

describe("on SIGTERM", () => {
  const draining = async (shutdown) => {
    stack = await startStack({ config: (backend) => ({ ...standardConfig(backend), shutdown }) });
    const open = await halfSent();
    stack.waybill.child.kill("SIGTERM");
    await stack.waybill.line({ msg: "draining" });
    return open;
  };

  test("readiness goes off, what is owed is finished, and the exit code is 0", async () => {
    const open = await draining({ delay: "0s" });
    const statusOf = async (path) => (await fetch(stack.waybill.admin + path)).status;
    expect([await statusOf("/readyz"), await statusOf("/healthz")]).toEqual([503, 200]);
    expect(await stack.call(CANCEL)).toMatchObject({ status: 503, arrived: undefined });
    open.finish();
    expect(await open.status).toBe(200);
    expect(stack.backend.received.map(({ headers }) => headers["x-a2a-method"])).toEqual(["CancelTask"]);
    expect(await stack.waybill.exited).toEqual([0, null]);
  });

  test("a request that outlasts the timeout is refused", async () => {
    const open = await draining({ delay: "0s", timeout: "100ms" });
    expect(await stack.waybill.exited).toEqual([0, null]);
    open.finish();
    expect([await open.status, stack.backend.received]).toEqual([503, []]);
  });
});

test("a client that vanishes leaves nothing open", async () => {
  stack = await startStack();
  (await halfSent()).abort();
  await until("the call to end", async () => (await metricsOf(stack.waybill)).waybill_open_calls === 0);
  const series = 'waybill_requests_total{protocol="a2a",name="weather",method="other",verdict="abandoned"}';
  expect([(await metricsOf(stack.waybill))[series], stack.backend.received]).toEqual([1, []]);
});

test("an upgrade is refused, where Envoy allows upgrades", async () => {
  stack = await startStack({
    patch: ({ manager }) => Object.assign(manager, { upgrade_configs: [{ upgrade_type: "websocket" }] }),
  });
  const headers = { ...FORGED, connection: "upgrade", upgrade: "websocket" };
  for (const request of [
    { ...CANCEL, headers },
    { path: "/mcp/open", verb: "GET", headers },
  ]) {
    expect(await stack.call(request)).toMatchObject({
      status: 415,
      log: { reason: "unsupported_encoding" },
      arrived: undefined,
    });
  }
});

const MISCONFIGURED = { status: 500, log: { reason: "misconfigured" }, arrived: undefined };

test.each(["NONE", "STREAMED", "BUFFERED_PARTIAL", "FULL_DUPLEX_STREAMED"])("body mode %s is refused", async (mode) => {
  stack = await startStack({ patch: ({ label }) => Object.assign(label.processing_mode, { request_body_mode: mode }) });
  expect(await stack.call(CANCEL)).toMatchObject(MISCONFIGURED);
});

test("forward_rules that hide the path are refused", async () => {
  const forward_rules = { allowed_headers: { patterns: [{ prefix: "x-" }] } };
  stack = await startStack({ patch: ({ label }) => Object.assign(label, { forward_rules }) });
  expect(await stack.call(CANCEL)).toMatchObject(MISCONFIGURED);
});

describe("where Envoy is not set to send trailers", () => {
  const trailersOnly = { path: CANCEL.path, headers: FORGED, trailers: FORGED };
  const start = (allow_mode_override) =>
    startStack({
      patch: ({ label }) => {
        Object.assign(label, { allow_mode_override });
        label.processing_mode.request_trailer_mode = "SKIP";
      },
    });

  test("Waybill asks for them", async () => {
    stack = await start(true);
    expect(await stack.call(trailersOnly)).toMatchObject({ log: { reason: "parse_error" }, arrived: undefined });
    expect((await stack.call(CANCEL)).arrived.headers["x-a2a-method"]).toBe("CancelTask");
  });

  test("and may not ask, a request with no body goes on as other", async () => {
    stack = await start(false);
    expect((await stack.call(trailersOnly)).arrived.headers).toMatchObject({
      "x-a2a-method": "other",
      "x-a2a-access": "write",
    });
  });
});

test("a forged label cannot pick a route", async () => {
  const match = { prefix: "/a2a", headers: [{ name: "x-a2a-access", string_match: { exact: "read" } }] };
  stack = await startStack({ patch: ({ routes }) => routes.unshift({ match, direct_response: { status: 299 } }) });
  expect((await stack.call(CANCEL)).status).toBe(200);
  expect((await stack.call({ path: CANCEL.path, body: rpc("GetTask") })).status).toBe(299);
});

test("where the filter is on for every route, what is out of scope is stripped and not read", async () => {
  stack = await startStack({
    patch: ({ routes }) => delete routes.find(({ name }) => name === "site").typed_per_filter_config,
  });
  const { arrived } = await stack.call(SITE);
  expect([reserved(arrived.headers), String(arrived.body)]).toEqual([{}, "a=b"]);
  expect(await stack.call({ path: "/site/../a2a/weather", body: rpc("GetTask") })).toMatchObject({
    log: { reason: "ambiguous_path" },
  });
});
