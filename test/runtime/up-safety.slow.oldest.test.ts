// What `waybill up` keeps from web pages, and what it says that it serves.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { envoyBinary, Program, scratchFile, WAYBILL } from "../harness/processes.js";
import { certificate } from "../support/certificates.js";
import { waybill } from "../support/cli.js";
import { rpc, send } from "../support/http.js";
import { startBackend } from "../support/stack.js";
import { FREE_PORTS, startUp } from "../support/up.js";

let config;
beforeAll(async () => {
  config = { publicUrl: "https://agents.example", mcp: { servers: { files: { url: (await startBackend()).url } } } };
});

function tlsContext(kind: string, common_tls_context: object) {
  const type = `type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.${kind}TlsContext`;
  return { transport_socket: { name: "tls", typed_config: { "@type": type, common_tls_context } } };
}

describe("with an https publicUrl and a plain listener", () => {
  let up;
  beforeAll(async () => {
    up = await startUp(config, ["--hostname", "gateway.example"]);
  });
  afterAll(() => up.stop("SIGINT"));

  test("it announces the address that answers, and says what publicUrl needs", async () => {
    const { url, publicUrl } = await up.line({ msg: "serving" });
    expect([url, publicUrl]).toEqual([`${up.url}/mcp/files`, "https://agents.example/mcp/files"]);
    expect((await send(up.url, { path: "/mcp/files", body: rpc("ping") })).status).toBe(200);
    expect(up.lines.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("a proxy that ends TLS"));
  });

  test.each([
    ["a form's POST", { path: "/quitquitquit", headers: { origin: "https://page.example" } }],
    ["a sandboxed page's POST", { path: "/quitquitquit", headers: { origin: "null" } }],
    ["a POST from another port", { path: "/quitquitquit", headers: { origin: "http://localhost:3000" } }],
    ["an image", { path: "/ready", verb: "GET", headers: { "sec-fetch-site": "cross-site" } }],
    ["a GET by a rebound name", { path: "/config_dump", verb: "GET", host: "page.example:9901" }],
  ])("Envoy's admin interface refuses %s", async (_, request) => {
    expect(await send(up.envoy.admin, request)).toMatchObject({ status: 403, body: expect.stringContaining("curl") });
  });

  test.each([undefined, "localhost:9901", "[::1]:9901", "Gateway.example"])("it answers a tool at %s", async (host) => {
    expect(await send(up.envoy.admin, { path: "/ready", verb: "GET", host })).toMatchObject({ body: "LIVE\n" });
    expect((await send(up.envoy.admin, { path: "/reset_counters", host })).status).toBe(200);
  });
});

test("tls in the config, taken for HTTPS, is a warning from check and an error from up", async () => {
  const file = scratchFile("waybill.yaml", stringify({ ...config, tls: certificate() }));
  const checked = await waybill(["check", "-c", file]);
  expect(checked.stderr).toContain("from Envoy to Waybill");
  const up = new Program(process.execPath, [WAYBILL, "up", "-c", file, ...FREE_PORTS], { ENVOY: envoyBinary() });
  await up.wait(
    "its error",
    () => up.text.includes("To serve clients over HTTPS, remove tls") || up.lines.some(({ url }) => url),
  );
  expect(up.lines.filter(({ msg }) => msg === "serving")).toEqual([]);
  expect(await up.exited).toEqual([1, null]);
});

test("it announces nothing while Waybill does not answer Envoy", async () => {
  const file = scratchFile("waybill.yaml", stringify({ ...config, tls: certificate() }));
  const trustsAnother = tlsContext("Upstream", {
    validation_context: { trusted_ca: { filename: certificate().cert } },
  });
  const recipe = scratchFile("tls.yaml", stringify({ clusters: [{ name: "waybill", ...trustsAnother }] }));
  const flags = ["up", "-c", file, "--with", recipe, ...FREE_PORTS];
  const up = new Program(process.execPath, [WAYBILL, ...flags], { ENVOY: envoyBinary() });
  const line = await up.wait("its verdict", () => up.lines.find(({ cluster, url }) => cluster ?? url));
  expect(line).toMatchObject({ level: "error", msg: expect.stringContaining("certificates") });
  await up.stop("SIGINT");
  expect(await up.exited).toEqual([0, null]);
});

test("a listener with TLS is announced as https", async () => {
  const { cert, key } = certificate();
  const tls_certificates = [{ certificate_chain: { filename: cert }, private_key: { filename: key } }];
  const recipe = scratchFile("https.yaml", stringify({ filter_chain: tlsContext("Downstream", { tls_certificates }) }));
  const up = await startUp({ mcp: config.mcp }, ["--with", recipe]);
  expect((await up.line({ msg: "serving" })).url).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/mcp\/files$/);
  await up.stop("SIGINT");
});

test("Envoy's warnings are shown, less its notes on the unfinished APIs that Waybill chose", async () => {
  const deprecated = scratchFile("old.yaml", stringify({ listener: { reuse_port: true } }));
  const up = await startUp({ ...config, gate: { listen: "127.0.0.1:0" } }, ["--with", deprecated]);
  await up.stop("SIGINT");
  expect(up.text).toMatch(/deprecated option .*reuse_port/);
  expect(up.text).not.toContain("work-in-progress");
});
