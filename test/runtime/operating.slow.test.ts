import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { ANY_PORT, scratchFile, scratchPath, startWaybill, until } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { certificate } from "../support/certificates.js";
import { replaceFile } from "../support/files.js";
import { rpc, send, toolCall } from "../support/http.js";
import { metricsOf, reserved, type Stack, standardConfig, startStack } from "../support/stack.js";

const GET_TASK = { path: "/a2a/weather", body: rpc("GetTask") };
const withSettings = (settings) => (backend) => ({ ...standardConfig(backend), ...settings });

let stack: Stack | undefined;
afterEach(() => stack?.stop());

describe("the config", () => {
  const agentAt = async (path) => (await stack.call({ ...GET_TASK, path })).log.a2a_agent;

  test("reloads when its file changes; a bad one is logged and counted, and the old one stays", async () => {
    stack = await startStack();
    expect(await agentAt("/a2a/new")).toBe("other");
    replaceFile(stack.configFile, "listen: 127.0.0.1:1\nmaxBodyBytes: 9\na2a: { agents: { new: {} } }");
    await stack.waybill.line({ msg: "the change to maxBodyBytes needs a restart" });
    expect(await agentAt("/a2a/new")).toBe("new");

    writeFileSync(stack.configFile, "a2a:\n  agnets: {}");
    expect((await stack.waybill.line({ level: "error" })).problem).toMatch(/waybill.yaml:2: a2a.agnets: unknown key/);
    expect(await agentAt("/a2a/new")).toBe("new");
    const metrics = await metricsOf(stack.waybill);
    expect(metrics['waybill_config_reloads_total{result="failed"}']).toBeGreaterThan(0);
    expect(metrics.waybill_config_stale).toBe(1);
  });

  test("reloads on SIGHUP, and when a ConfigMap swaps its symlink", async () => {
    const folder = scratchPath("configmap");
    const publish = (version, text) => {
      mkdirSync(join(folder, version), { recursive: true });
      writeFileSync(join(folder, version, "waybill.yaml"), text);
      symlinkSync(version, join(folder, "..data_tmp"));
      renameSync(join(folder, "..data_tmp"), join(folder, "..data"));
    };
    publish("v1", "keepHeaders: [x-mcp-a]");
    const file = join(folder, "waybill.yaml");
    symlinkSync("..data/waybill.yaml", file);
    const waybill = await startWaybill(["--config", file]);
    const reloads = async () => (await metricsOf(waybill))['waybill_config_reloads_total{result="applied"}'];

    waybill.child.kill("SIGHUP");
    await expect.poll(reloads, { timeout: 20_000 }).toBe(1);
    publish("v2", "keepHeaders: [x-mcp-b]");
    await expect.poll(reloads, { timeout: 20_000 }).toBe(2);
  });
});

test("refusals are logged within a rate, with no body, query or token", async () => {
  stack = await startStack();
  const request = {
    path: "/mcp/open?key=secret",
    body: '["secret"]',
    headers: { authorization: "Bearer secret", "x-mcp-key": "secret" },
  };
  await Promise.all(Array.from({ length: 200 }, () => send(stack.envoy.url, request)));
  const line = await stack.waybill.line({ msg: "refused" });
  expect(line).toMatchObject({
    reason: "batch",
    mcp_servername: "open",
    fix: expect.any(String),
    request_id: expect.any(String),
  });
  expect(stack.waybill.lines.length).toBeLessThan(100);
  expect(stack.waybill.lines.filter(({ header }) => header === "x-mcp-key")).toHaveLength(1);
  expect(JSON.stringify([stack.waybill.lines, stack.envoy.lines])).not.toContain("secret");
  expect(await metricsOf(stack.waybill)).toMatchObject({
    'waybill_refusals_total{reason="batch"}': 200,
    'waybill_requests_total{protocol="mcp",name="open",method="other",verdict="refused"}': 200,
    waybill_processing_seconds_count: 200,
    waybill_body_bytes_sum: 2000,
    waybill_stripped_headers_total: 200,
  });
});

test("mode: observe forwards what would be refused, and counts it", async () => {
  stack = await startStack({ config: ({ url }) => ({ mcp: { servers: { old: { url, mode: "observe" } } } }) });
  await stack.waybill.wait("a warning", () => stack.waybill.lines.some(({ msg }) => /mode: observe/.test(String(msg))));
  const body = `[${toolCall("a")}]`;
  const { arrived, log } = await stack.call({
    path: "/mcp/old",
    body,
    headers: { "x-mcp-readonly": "1", "x-mcp-toolname": "a" },
  });
  expect([String(arrived.body), log.would_refuse]).toEqual([body, "batch"]);
  expect(reserved(arrived.headers)).toEqual({
    "x-mcp-servername": "old",
    "x-mcp-method": "other",
    "x-mcp-version": "none",
    "x-mcp-access": "write",
    "x-mcp-readonly": "1",
  });
  expect(await metricsOf(stack.waybill)).toMatchObject({
    'waybill_would_refuse_total{name="old",reason="batch"}': 1,
    'waybill_would_strip_headers_total{name="old"}': 1,
  });
});

test("mode: observe still strips the gate's headers, in every spelling and in trailers", async () => {
  stack = await startStack({
    config: ({ http2Url }) => ({ mcp: { servers: { old: { url: http2Url, mode: "observe" } } } }),
    patch: ({ clusters }) => {
      const http2 = clusters.find(({ name }) => name === "waybill").typed_extension_protocol_options;
      clusters.find(({ name }) => name.endsWith("old")).typed_extension_protocol_options = http2;
    },
  });
  const names = ["x-mcp-approver", "x-mcp-approval-id", "x-mcp-permit", "x_mcp_approver", "x-mcp-approval_id"];
  const forged = { ...Object.fromEntries(names.map((name) => [name, "forged"])), "x-mcp-vendor": "kept" };
  const { arrived } = await stack.call({ path: "/mcp/old", body: toolCall("a"), headers: forged, trailers: forged });
  expect(reserved(arrived.trailers)).toEqual({ "x-mcp-vendor": "kept" });
  expect(arrived.headers["x-mcp-vendor"]).toBe("kept");
  expect(Object.values(arrived.headers)).not.toContain("forged");
});

test("a unix socket works, also after a crash has left its file", async () => {
  const env = { WAYBILL_LISTEN: `unix:${scratchPath("waybill.sock")}` };
  stack = await startStack({ env });
  expect((await stack.call(GET_TASK)).status).toBe(200);
  await expect(startWaybill([], env)).rejects.toThrow(/cannot listen on unix:/);
  await stack.waybill.stop("SIGKILL");
  await startWaybill([], env);
  await until("recovery", async () => (await stack.call(GET_TASK)).status === 200);
});

describe("TLS", () => {
  const [server, client, stranger] = [certificate("DNS:waybill.internal"), certificate(), certificate()];
  const presenting = ({ cert, key }) => [
    recipe("waybill-tls", {
      "/etc/envoy/tls/envoy.crt": cert,
      "/etc/envoy/tls/envoy.key": key,
      "/etc/envoy/tls/waybill-ca.crt": server.cert,
    }),
  ];

  test.each([
    ["serves any client", undefined, presenting(stranger), 200],
    ["with clientCa serves its own client", client.cert, presenting(client), 200],
    ["with clientCa turns a stranger away", client.cert, presenting(stranger), 503],
    ["turns plain text away", undefined, [], 503],
  ])("%s", async (_, clientCa, recipes, status) => {
    stack = await startStack({ config: withSettings({ tls: { ...server, clientCa } }), recipes });
    expect((await stack.call(GET_TASK)).status).toBe(status);
  });

  test.each([
    ["serves its own client", client, 200],
    ["turns a stranger away", stranger, 503],
  ])("the gate %s", async (_, presented, status) => {
    const forGate = readFileSync(presenting(presented)[0], "utf8").replace("name: waybill\n", "name: waybill.gate\n");
    stack = await startStack({
      config: withSettings({ tls: { ...server, clientCa: client.cert }, gate: { listen: ANY_PORT }, store: "none" }),
      recipes: [...presenting(client), scratchFile("gate-tls.yaml", forGate)],
    });
    const reply = await stack.call(GET_TASK);
    expect([reply.log.a2a_method, reply.status]).toEqual(["GetTask", status]);
  });

  test("the recipe as it is serves the gate too", async () => {
    stack = await startStack({
      config: withSettings({ tls: { ...server, clientCa: client.cert }, gate: true, store: "none" }),
      recipes: presenting(client),
    });
    expect((await stack.call(GET_TASK)).status).toBe(200);
  });
});
