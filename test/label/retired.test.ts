import fc from "fast-check";
import { expect, test } from "vitest";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { rpc } from "../support/http.js";
import { judge } from "../support/judge.js";

async function running(settings) {
  const live = await LiveConfig.open({ file: undefined, overrides: {}, text: JSON.stringify(settings) });
  return {
    reload: (next) => live.follow({ text: JSON.stringify(next) }),
    verdict: (path, host?) => judge({ path, host, body: rpc("ping") }, live.current, live.retired),
  };
}

const server = (settings) => ({ mcp: { servers: { cp: settings } } });

test("a path that leaves the config is refused in every reading, until it comes back", async () => {
  const { reload, verdict } = await running(server({ path: "/tools/cp" }));
  const moved = server({ path: "/v2/cp", mode: "observe" });
  expect((await reload(moved)).retired).toMatchObject([{ path: "/tools/cp", name: "cp" }]);
  expect((await reload(moved)).retired).toEqual([]);
  for (const path of [
    "/tools/cp",
    "/tools/cp/x?y",
    "/TOOLS/cp",
    "//tools/%63p",
    "/x/../tools/cp;a",
    "/tool\u017f/cp",
  ]) {
    expect(verdict(path).reason, path).toBe("retired");
  }
  expect(JSON.parse(verdict("/tools/cp").rejection.body).error.data).toEqual({ reason: "retired" });
  for (const path of ["/tools", "/tools/cpx", "/"]) expect(verdict(path).inScope, path).toBe(false);

  expect((await reload(server({ path: "/tools/cp" }))).handovers).toEqual([]);
  expect(verdict("/tools/cp")).toMatchObject({ reason: undefined, labels: { mcp_servername: "cp" } });
  expect(verdict("/v2/cp").reason).toBe("retired");
});

test("a host that leaves the config is refused, also at a path that another name has", async () => {
  const { reload, verdict } = await running({ a2a: { agents: { ops: { host: "ops.example" }, b: {} } } });
  await reload({ a2a: { agents: { ops: {}, b: {} } } });
  expect(["/", "/a2a/b"].map((path) => verdict(path, "OPS.example.:443").reason)).toEqual(["retired", "retired"]);
  expect(verdict("/a2a/b").reason).toBeUndefined();
});

test("the rest of a server's host stays out of scope", async () => {
  const { reload, verdict } = await running(server({ host: "t.example", url: "http://b/mcp1" }));
  await reload(server({ host: "t.example", url: "http://b/mcp2" }));
  const reasons = ["/mcp1", "/mcp2", "/token"].map((path) => verdict(path, "t.example").reason);
  expect(reasons).toEqual(["retired", undefined, undefined]);
});

test("an address that goes to another name is reported, even by way of retirement", async () => {
  const { reload } = await running(server({ path: "/x" }));
  expect((await reload({ mcp: { servers: { cp: { path: "/x" }, files: {} } } })).handovers).toEqual([]);
  await reload({ mcp: { servers: { files: {} } } });
  const { handovers } = await reload({ mcp: { servers: { files: {} } }, a2a: { agents: { a: { path: "/x" } } } });
  expect(handovers).toMatchObject([{ address: "/x", from: { name: "cp" }, to: { name: "a" } }]);
});

test("whatever was in scope stays in scope, and nothing else enters it", async () => {
  const optional = (...values) => fc.constantFrom(undefined, ...values);
  const protocol = (key, prefixes, paths, hosts) =>
    fc.record({
      enabled: fc.boolean(),
      prefix: optional(...prefixes),
      [key]: fc.record({
        n: fc.record({ path: optional(...paths), host: optional(...hosts), url: optional(`http://${key}/x`) }),
      }),
    });
  const configs = fc.record({
    a2a: protocol("agents", ["/p", "/x"], ["/x/y", "/Q"], ["g"]),
    mcp: protocol("servers", ["/p/m"], ["/x/y/z", "/r"], ["h"]),
  });
  const paths = ["/", "/a2a/n", "/mcp", "/p", "/p/m/n", "/x", "/X/y", "/x/y/z", "/q", "/%72", "/s/../r", "/rr"];
  const requests = paths.flatMap((path) => ["g", "h:80", "i"].map((host) => [path, host]));
  const property = fc.asyncProperty(fc.array(configs, { minLength: 2, maxLength: 4 }), async (history) => {
    const { reload, verdict } = await running(history[0]);
    for (const next of history.slice(1)) expect((await reload(next)).result).toBe("applied");
    const fresh = await Promise.all(history.map(running));
    for (const [path, host] of requests) {
      expect(verdict(path, host).inScope).toBe(fresh.some((each) => each.verdict(path, host).inScope));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
