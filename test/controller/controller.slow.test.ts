// How much work the controller makes of a fault. `make cluster-test` runs it on a real API server.
import { pino } from "pino";
import { Registry } from "prom-client";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { readSource } from "../../src/config/load.js";
import { Controller } from "../../src/controller/controller.js";
import { review } from "../../src/controller/review.js";
import { configInForce } from "../../src/runtime/reload/in-force.js";
import { scratchFile, until } from "../harness/processes.js";
import { startApiServer } from "./api-server.js";

vi.mock("../../src/controller/review.js", { spy: true });
afterEach(() => vi.clearAllMocks());

const SELECTED = { waybill: "publish" };
const CONFIG = {
  publicUrl: "https://gw.example",
  auth: { issuer: "https://id.example", jwks: "https://id.example/keys" },
  access: {},
  gate: {},
  registration: {
    platform: "istio",
    namespace: "edge",
    listeners: ["http"],
    hostnames: ["gw.example"],
    namespaces: SELECTED,
  },
};

const server = (name, spec = {}, namespace = "red") => ({
  metadata: { namespace, name },
  spec: { service: { name: "app", port: 80, path: `/${name}` }, ...spec },
});

async function start(prepare, config = CONFIG) {
  const api = await startApiServer();
  prepare(api);
  api.put("namespaces", { metadata: { name: "red", labels: SELECTED } });
  api.put("services", { metadata: { namespace: "red", name: "app" }, spec: { ports: [{ port: 80 }] } });
  vi.stubEnv("KUBECONFIG", api.kubeconfig);
  const registry = new Registry();
  let names = [];
  const register = async (registered) => {
    names = registered.map(({ name }) => name);
  };
  const source = readSource(scratchFile("waybill.yaml", JSON.stringify(config)), {});
  const controller = new Controller(source, { register, configInForce }, registry, pino({ level: "silent" }));
  onTestFinished(() => controller.stop());
  await controller.start();
  const reason = (name) => api.get("mcpservers", `red/${name}`).status?.conditions[1].reason;
  return {
    api,
    controller,
    source,
    names: () => names,
    reaches: (name, wanted) => until(`${name} to be ${wanted}`, () => reason(name) === wanted),
    isStale: async () => (await registry.metrics()).includes("\nwaybill_registration_stale 1"),
  };
}

const reviews = () => vi.mocked(review).mock.calls.length;
const isRoute = ({ method, path }, name) => method !== "GET" && path.includes("/httproutes/") && path.includes(name);

test("an object that is rejected is sent again at growing intervals, and nothing is compiled again", async () => {
  const times = [];
  let rejected: string;
  const { api, reaches, isStale } = await start((api) => {
    api.put("mcpservers", server("bad"));
    // Each cause is new, so each try changes the status, and the controller hears of that.
    api.rejects = (request) => {
      if (!isRoute(request, "bad")) return false;
      rejected ??= request.path;
      return request.path === rejected && `denied ${times.push(performance.now())}`;
    };
  });
  await reaches("bad", "NotApplied");
  await until("a second try", () => times.length >= 2);
  const compiled = reviews();
  await until("a fourth try", () => times.length >= 4);
  expect([reviews(), await isStale()]).toEqual([compiled, true]);
  expect(times[3] - times[2]).toBeGreaterThan(2900);

  api.put("mcpservers", server("good"));
  await reaches("good", "Pending");
  expect(times).toHaveLength(4);
});

test("an object that cannot be removed holds up no other change, and goes once it can", async () => {
  const { api, reaches, isStale } = await start((api) => api.put("mcpservers", server("old")));
  await reaches("old", "Pending");
  api.rejects = (request) => isRoute(request, "old") && "denied";
  api.remove("mcpservers", "red/old");
  api.put("mcpservers", server("new"));
  await reaches("new", "Pending");
  await until("the gauge", isStale);
  api.rejects = () => false;
  await until("the gauge to fall", async () => !(await isStale()));
});

test("a Secret that stays missing is read again without compiling, and counts once it is there", async () => {
  const credential = { secretRef: { name: "key", key: "token" } };
  const { api, reaches } = await start((api) => api.put("mcpservers", server("keyed", { credential })));
  await reaches("keyed", "RefNotFound");
  const compiled = reviews();
  await until("three readings", () => api.requests.filter(({ path }) => path.endsWith("/secrets/key")).length >= 3);
  expect(reviews()).toBe(compiled);
  api.put("secrets", { metadata: { namespace: "red", name: "key" }, data: { token: btoa("s3cret") } });
  await reaches("keyed", "Pending");
});

test("a grant that a held file takes away leaves the wiring", async () => {
  const open = { ...CONFIG, mcp: { servers: { files: { url: "http://files.red.svc:80", tools: ["get"] } } } };
  const access = { some: { who: { roles: "leavers" }, mcp: { files: "write" } } };
  const { api, controller, source } = await start(() => {}, { ...open, access });
  const policy = () => JSON.stringify(api.get("envoyfilters", "edge/agents-waybill") ?? "");
  await until("the grant", () => policy().includes("leavers"));
  controller.reload({ ...source, held: [JSON.stringify(open)] });
  await until("the grant to go", () => !policy().includes("leavers"));
});

test("lists come in pages, and every page counts", async () => {
  const { api, names } = await start((api) => {
    for (let index = 0; index < 600; index++) {
      api.put("services", { metadata: { namespace: "other", name: `s${index}` } });
      api.put("mcpservers", { ...server(`s${index}`, {}, "other"), status: { gateway: "another/one" } });
    }
    api.put("mcpservers", server("last"));
  });
  expect(names()).toEqual(["last"]);
  const pages = api.requests.filter(({ query }) => query.continue).map(({ path }) => path.split("/").at(-1));
  expect(pages.sort()).toEqual(["mcpservers", "services"]);
});

test("a watch that keeps failing is tried at growing intervals", async () => {
  const times = [];
  await start((api) => {
    api.rejects = ({ path, query }) =>
      query.watch && path.endsWith("/services") && `no ${times.push(performance.now())}`;
  });
  await until("a fourth try", () => times.length >= 4);
  expect(times[3] - times[2]).toBeGreaterThan(2900);
});
