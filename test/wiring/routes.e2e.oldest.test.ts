// The generated routes and clusters take each request to the backend that its label names.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { beforeAll, describe, expect, test } from "vitest";
import { envoyBinary, envoyConfig, scratchFile, serve, startEnvoy, startWaybill } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { certificate } from "../support/certificates.js";
import { rpc, send } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";

describe.each([
  ["in a list of routes", 0],
  ["in a tree of routes", 100],
])("paths %s", (_, fillers) => {
  let stack: Stack;
  beforeAll(async () => {
    const config = ({ url, http2Url }) => ({
      a2a: {
        agents: {
          root: { url: url.replace("127.0.0.1", "localhost") },
          slash: { url: `${url}/slash/`, card: `${url}/cards/slash.json` },
          team: { url: `${url}/t`, path: ["/team", "/squad"] },
          lead: { url: `${url}/l`, path: "/team/lead" },
          ops: { url: `${url}/o`, host: "ops.example", grpcUrl: http2Url },
          "123": { url: `${url}/number` },
          unrouted: {},
          ...Object.fromEntries(Array.from({ length: fillers }, (_, n) => [`a${n}`, { url: `${url}/filler/${n}` }])),
        },
      },
      mcp: { servers: { default: { url: `${url}/d` }, tools: { url: `${url}/m`, host: "tools.example" } } },
    });
    stack = await startStack({ config });
  });

  test("only a long list becomes a tree", async () => {
    const dump = await (await fetch(`${stack.envoy.admin}/config_dump`)).text();
    expect(dump.includes("prefix_match_map")).toBe(fillers > 0);
  });

  test.each([
    ["/a2a/root", "root", "/"],
    ["/a2a/root/tasks/t?a=b", "root", "/tasks/t?a=b"],
    ["/a2a/slash?a=b", "slash", "/slash/?a=b"],
    ["/a2a/slash/tasks", "slash", "/slash/tasks"],
    ["/a2a/slash/.well-known/agent-card.json", "slash", "/cards/slash.json"],
    ["/squad/x", "team", "/t/x"],
    ["/team/leader", "team", "/t/leader"],
    ["/team/lead/", "lead", "/l/"],
    ["/a2a/team", "other", undefined],
    ["/a2a/123", "123", "/number"],
    ["/a2a/unrouted", "unrouted", undefined],
    ["/mcp", "default", "/d"],
    ["/mcp/default/sse", "default", "/d/sse"],
    ["/mcp/unknown", "other", undefined],
    ["/a2a/ops/tasks", "ops", "/o/tasks"],
    ["OPS.example.:8443/o/tasks", "ops", "/o/tasks"],
    ["ops.example/t", "ops", undefined],
    ["ops.example/o/../t", "ops", undefined],
    ["ops.example/a2a/root", "ops", undefined],
    ["tools.example/m/sse", "tools", "/m/sse"],
    ["tools.example/a2a/root", "root", "/"],
    ["tools.example/token", undefined, undefined],
  ])("%s is labelled %s, and arrives at %s", async (target, name, arrivesAt) => {
    const [, host, path] = /^([^/]*)(.*)$/.exec(target);
    const { log, arrived } = await stack.call({ verb: "GET", host, path });
    expect([log.a2a_agent ?? log.mcp_servername ?? undefined, arrived?.path]).toEqual([name, arrivesAt]);
  });
});

test("an https backend is reached only if its certificate is trusted and names it", async () => {
  const certificates = { good: certificate(), misnamed: certificate("DNS:elsewhere"), untrusted: certificate() };
  const agents = {};
  for (const [name, { cert, key }] of Object.entries(certificates)) {
    const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (_, response) => response.end());
    agents[name] = { url: (await serve(server.unref())).replace("http://127.0.0.1", "https://localhost") };
  }
  const trusted = scratchFile(
    "ca.pem",
    [certificates.good, certificates.misnamed].map(({ cert }) => readFileSync(cert)).join(""),
  );
  const config = ["--config", scratchFile("waybill.yaml", JSON.stringify({ a2a: { agents } }))];
  const { listen } = await startWaybill(config);
  const { url } = await startEnvoy(envoyConfig([...config, "--waybill", listen, "--ca-file", trusted]));
  const replies = await Promise.all(
    Object.keys(agents).map((name) => send(url, { path: `/a2a/${name}`, body: rpc("GetTask") })),
  );
  expect(replies.map(({ status }) => status)).toEqual([200, 503, 503]);
});

test("the copy in envoy/ loads, and so do all recipes together", () => {
  const { cert, key } = certificate();
  const files = {
    "/etc/envoy/tls/envoy.crt": cert,
    "/etc/envoy/tls/envoy.key": key,
    "/etc/envoy/tls/waybill-ca.crt": cert,
  };
  const authorities = { "/etc/ssl/certs/ca-certificates.crt": cert };
  const edits = { "waybill-tls": files, jwt: authorities, "approver-sign-in": authorities };
  const env = { ...process.env, APPROVER_CLIENT_SECRET: "client", APPROVER_COOKIE_SECRET: "cookie" };
  const names = readdirSync("envoy/recipes").map((file) => file.replace(".yaml", ""));
  const all = envoyConfig([
    "--config",
    "envoy/waybill.yaml",
    ...names.flatMap((name) => ["--with", recipe(name, edits[name])]),
  ]);
  for (const file of ["envoy/envoy.yaml", scratchFile("envoy.yaml", all)]) {
    expect(
      execFileSync(envoyBinary(), ["--mode", "validate", "-c", file], { encoding: "utf8", stdio: "pipe", env }),
    ).toContain("OK");
  }
});
