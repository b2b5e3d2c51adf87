import { setTimeout } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { allowedAtEachStart, limitedConfig, testLimits } from "../support/compiled-limits.js";
import { rpc } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";

describe("with auth and access", () => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startAccessStack({ config: limitedConfig });
  });
  testLimits(() => stack);

  test("overlapping limits give the same count at every start of Envoy", async () => {
    expect(await allowedAtEachStart(stack, stack.signer, "/mcp/shared")).toEqual(new Set([3]));
  });
});

describe("with neither", () => {
  let stack: Stack;
  const ping = (name) => stack.call({ path: `/mcp/${name}`, body: rpc("ping") });
  const UNITS = ["s", "min", "h", "d"];

  beforeAll(async () => {
    stack = await startStack({
      config: ({ url }) => ({
        mcp: { servers: Object.fromEntries([...UNITS, "many"].map((name) => [name, { url: `${url}/${name}` }])) },
        a2a: { agents: { weather: { url: `${url}/weather` } } },
        limits: [
          ...UNITS.map((unit) => ({ mcp: unit, rate: `1/${unit}` })),
          { mcp: "many", rate: "999999999/s" },
          { method: "GetAgentCard", rate: "1/d" },
          { a2a: "weather", rate: "2/d" },
          { a2a: "weather", rate: "1/h" },
        ],
      }),
    });
  });

  test.each([
    ["min", "60"],
    ["h", "3600"],
    ["d", "86400"],
  ])("1/%s allows one call, and then says to wait %s seconds", async (unit, wait) => {
    const [first, second] = [await ping(unit), await ping(unit)];
    expect([first.status, first.headers["retry-after"]]).toEqual([200, undefined]);
    expect([second.status, second.headers["retry-after"]]).toEqual([429, wait]);
    expect(JSON.parse(second.body)).toMatchObject({ id: 1, error: { code: -31429, data: { reason: "rate_limited" } } });
  });

  test("a limit that names public cards counts them", async () => {
    const card = async () =>
      (await stack.call({ path: "/a2a/weather/.well-known/agent-card.json", verb: "GET" })).status;
    expect([await card(), await card()]).toEqual([200, 429]);
  });

  test("a refused burst does not use up the day's calls", async () => {
    const passed = async () =>
      (await stack.call({ path: "/a2a/weather", body: rpc("GetTask") })).headers["x-waybill-limit"];
    const hourly = "1/h for all callers together";
    expect([await passed(), await passed(), await passed()]).toEqual([undefined, hourly, hourly]);
  });

  test("a client that waits as long as it is told gets through", async () => {
    let reply = await ping("s");
    for (let tries = 0; tries < 10 && reply.status === 200; tries++) reply = await ping("s");
    expect([reply.status, reply.headers["retry-after"]]).toEqual([429, "1"]);
    await setTimeout(1000);
    expect([(await ping("s")).status, (await ping("many")).status]).toEqual([200, 200]);
  });
});
