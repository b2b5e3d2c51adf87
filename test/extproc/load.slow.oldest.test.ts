import { once } from "node:events";
import { Agent, get } from "node:http";
import { afterEach, expect, test } from "vitest";
import { ANY_PORT, freeAddress, until } from "../harness/processes.js";
import { type Request, rpc, send, sizedBody, toolCall } from "../support/http.js";
import { metricsOf, type Stack, standardConfig, startStack } from "../support/stack.js";

const GET_TASK = { path: "/a2a/weather", body: rpc("GetTask") };

let stack: Stack;
afterEach(() => stack.stop());

/** Counts the replies by status. */
async function flood(count: number, requestAt: (index: number) => Request, connections = 16) {
  const agent = new Agent({ keepAlive: true });
  const statuses = {};
  let next = 0;
  const client = async () => {
    while (next < count) {
      const { status } = await send(stack.envoy.url, requestAt(next++), agent);
      statuses[status] = (statuses[status] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: connections }, client));
  agent.destroy();
  return statuses;
}

const labelledBy = async (waybill) =>
  (await metricsOf(waybill))[
    'waybill_requests_total{protocol="a2a",name="weather",method="GetTask",verdict="labelled"}'
  ] ?? 0;

test("20,000 requests in a row give no 5xx, and no log line", async () => {
  stack = await startStack();
  const logged = stack.waybill.lines.length;
  expect(await flood(20_000, () => GET_TASK)).toEqual({ 200: 20_000 });
  expect(await labelledBy(stack.waybill)).toBe(20_000);
  expect(stack.waybill.lines.slice(logged)).toEqual([]);
});

test("1,300 open streams hold no call, each has its first event, and the next request passes", async () => {
  // With Envoy's default of 1024 open calls, only ending each call leaves room.
  stack = await startStack({ patch: ({ clusters }) => delete clusters[0].circuit_breakers });
  const streams = [];
  const open = async () => {
    const [stream] = await once(get(`${stack.envoy.url}/mcp/open?stream`, { agent: false }), "response");
    streams.push(stream);
    // The backend never ends its response, so this event was not held back for the end.
    return String((await once(stream, "data"))[0]);
  };
  for (let batch = 0; batch < 13; batch++) {
    expect(new Set(await Promise.all(Array.from({ length: 100 }, open)))).toEqual(new Set(["data: first\n\n"]));
  }
  expect((await stack.call(GET_TASK)).status).toBe(200);
  expect((await metricsOf(stack.waybill)).waybill_open_calls).toBe(0);
  for (const stream of streams) stream.destroy();
});

test("10,000 invented names add no metric series, even where names pass", async () => {
  const config = ({ url }) => ({ a2a: { unlisted: "pass" }, mcp: { unlisted: "pass", servers: { open: { url } } } });
  stack = await startStack({ config });
  const invented = (index) =>
    [
      { path: `/a2a/agent${index}`, body: rpc(`method${index}`), headers: { [`x-a2a-${index}`]: "1" } },
      { path: `/mcp/server${index}`, body: toolCall(`tool${index}`) },
      { path: "/mcp/open", body: toolCall(`tool${index}`) },
      { path: "/mcp/open", body: rpc(`method${index}`) },
    ][index % 4];
  const series = async () => Object.keys(await metricsOf(stack.waybill)).filter((name) => name.startsWith("waybill_"));
  await flood(4, invented);
  const before = await series();
  expect(await flood(10_000, (index) => invented(index + 4))).toEqual({ 200: 5000, 404: 5000 });
  expect((await series()).sort()).toEqual(before.sort());
  expect(stack.waybill.lines.filter(({ header }) => header)).toHaveLength(100);
});

test("past maxHeldBytes large bodies get a 503 of their own, and small ones pass", async () => {
  stack = await startStack({ config: (backend) => ({ ...standardConfig(backend), maxHeldBytes: 1 }) });
  const large = { path: "/a2a/weather", body: sizedBody(8 * 1024 * 1024) };
  const [statuses, small] = await Promise.all([flood(32, () => large), flood(200, () => GET_TASK, 2)]);
  expect([Object.keys(statuses), small]).toEqual([["200", "503"], { 200: 200 }]);
  // Bodies that arrived one after another would each find room.
  expect(statuses[503]).toBeGreaterThan(8);
  expect(stack.backend.received).toHaveLength(200 + statuses[200]);
  expect(await stack.envoy.line({ response_code: 503 })).toMatchObject({ reason: "overloaded", a2a_agent: "weather" });
  const metrics = await metricsOf(stack.waybill);
  expect(metrics).toMatchObject({
    'waybill_refusals_total{reason="overloaded"}': statuses[503],
    waybill_held_body_bytes: 0,
  });
});

test("load spreads evenly over two replicas, and moves off one that drains", async () => {
  stack = await startStack({
    replicas: 2,
    config: (backend) => ({ ...standardConfig(backend), shutdown: { delay: "60s" } }),
  });
  const [leaving, staying] = stack.waybills;
  await flood(400, () => GET_TASK);
  expect([await labelledBy(leaving), await labelledBy(staying)]).toEqual([200, 200]);

  leaving.child.kill("SIGTERM");
  const health = `${stack.envoy.admin}/stats?filter=cluster.waybill.membership_healthy`;
  await until("Envoy to notice", async () => (await (await fetch(health)).text()).endsWith(": 1\n"));
  expect(await flood(400, () => GET_TASK)).toEqual({ 200: 400 });
  expect([await labelledBy(leaving), await labelledBy(staying)]).toEqual([200, 600]);
});

test("a replica that has stopped costs an opt-in part no request, however many come at once", async () => {
  stack = await startStack({
    config: () => ({ discovery: { listen: ANY_PORT, publicUrl: "https://agents.example" } }),
    flags: ["--discovery", await freeAddress()],
  });
  expect(await flood(400, () => ({ verb: "GET", path: "/.well-known/api-catalog" }))).toEqual({ 200: 400 });
});
