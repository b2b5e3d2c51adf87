// `auth` turns the gate on: what that means for a start, a reload and the printed wiring.
import { mkdirSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { freeAddress, scratchFile, startWaybill } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { newFolder, replaceFile } from "../support/files.js";
import { send, toolCall } from "../support/http.js";
import { metricsOf, startBackend } from "../support/stack.js";
import { GATEWAY, startSigner } from "../support/tokens.js";
import { nextLine, published, startUp } from "../support/up.js";

const [signer, backend] = await Promise.all([startSigner(), startBackend()]);
const open = { shutdown: { delay: "0s" }, mcp: { servers: { files: { url: backend.url, tools: ["get"] } } } };
const guarded = {
  ...open,
  publicUrl: GATEWAY,
  auth: { issuer: signer.url, jwks: `${signer.url}/jwks` },
  access: { staff: { who: { roles: "staff" }, mcp: { files: "write" } } },
};

async function upWith(config, flags = []) {
  const up = await startUp(config, flags);
  onTestFinished(() => up.stop("SIGTERM"));
  return up;
}

/** For a caller with no token, one with no grant, and one with a grant. */
function statusesAt({ url }) {
  const statusFor = async (claims) => {
    const headers = claims && (await signer.bearer("/mcp/files", { sub: "ann", ...claims }));
    return (await send(url, { path: "/mcp/files", body: toolCall("get"), headers })).status;
  };
  return Promise.all([undefined, {}, { roles: "staff" }].map(statusFor));
}

const problemsOf = ({ lines }) => lines.flatMap(({ level, problem }) => (level === "error" && problem) || []);

test("a first auth shuts callers out at once, and says that the gate needs a restart", async () => {
  const up = await upWith(open);
  expect(await statusesAt(up)).toEqual([200, 200, 200]);
  await published(up, () => replaceFile(up.configFile, stringify(guarded)));
  await expect.poll(() => statusesAt(up), { timeout: 30_000 }).toEqual([401, 403, 200]);
  expect(problemsOf(up)).toContainEqual(expect.stringContaining("auth turns the gate on, which needs a restart"));
  expect((await metricsOf(up)).waybill_config_stale).toBe(1);
  const said = up.lines.map(({ msg }) => msg).join("\n");
  expect(said).toMatch(/Until the gate runs, .* Restart Waybill/);
  expect(said).not.toMatch(/invalid|gate: false/);
  expect(await waybill(["block", "--config", up.configFile, "--caller", "ann"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no gate .* restart/),
  });
});

test("neither gate: false nor the loss of auth takes the gate away from a running gateway", async () => {
  const address = await freeAddress();
  const up = await upWith(guarded, ["--gate-listen", address]);
  await up.line({ msg: "ready", gate: address });
  for (const config of [{ ...guarded, gate: false }, open]) {
    await nextLine(up, /the new config needs a restart/, () => replaceFile(up.configFile, stringify(config)));
    expect(await statusesAt(up)).toEqual([401, 403, 200]);
  }
  expect(problemsOf(up)).toEqual([
    "the change to gate needs a restart",
    expect.stringContaining("removing auth turns the gate off"),
  ]);
  const outcomes = Object.entries(await metricsOf(up)).filter(([name]) => name.startsWith("waybill_gate_outcomes"));
  expect(outcomes.map(([, count]) => count)).toEqual([2]);
});

test("gate: false is warned of by check and at the start", async () => {
  const config = ["--config", scratchFile("waybill.yaml", stringify({ ...guarded, gate: false }))];
  const warning = expect.stringContaining("callers share their MCP sessions");
  expect(await waybill(["check", ...config])).toMatchObject({ code: 0, stderr: warning });
  const service = await startWaybill(config);
  await expect.poll(() => service.lines).toContainEqual(expect.objectContaining({ level: "warn", msg: warning }));
  expect(service.ready.gate).toBeUndefined();
});

test("a default store that cannot be written stops the start, with the cause and the fix", async () => {
  const folder = newFolder();
  writeFileSync(`${folder}/waybill.yaml`, stringify(guarded));
  // Root can write to a read-only folder.
  mkdirSync(`${folder}/waybill.db`);
  await expect(startWaybill(["--config", `${folder}/waybill.yaml`])).rejects.toThrow(
    /cannot use .*waybill.db .*auth turns the gate on; set store to/,
  );
});

test.each([
  [[], false],
  [["--waybill", "waybill:9002"], true],
  [["--waybill", "waybill:9002", "--gate", "127.0.0.1:9004"], false],
  [["--for", "istio"], true],
  [["--for", "envoy-gateway", "--gateway-listener", "http"], true],
])("envoy-config %j wires the gate, and warns that it is out of reach: %s", async (flags, isWarned) => {
  const auth = { issuer: "https://id.example", jwks: "https://id.example/jwks" };
  const file = scratchFile("waybill.yaml", stringify({ publicUrl: GATEWAY, auth }));
  const { stdout, stderr } = await waybill(["envoy-config", "--config", file, ...flags]);
  expect(stdout).toContain("9004");
  expect(stderr.includes("The gate listens only on")).toBe(isWarned);
});

test.each([
  [["one:9002", "two:9002"], undefined, true],
  [["one:9002", "two:9002"], "postgres://db/waybill", false],
  [["127.0.0.1:9002", "localhost:9012"], undefined, false],
])(
  "envoy-config for the replicas %j with the store %s warns that they share none: %s",
  async (replicas, store, isWarned) => {
    const file = scratchFile("waybill.yaml", stringify({ ...guarded, store }));
    const { stderr } = await waybill([
      "envoy-config",
      "--config",
      file,
      ...replicas.flatMap((at) => ["--waybill", at]),
    ]);
    expect(stderr.includes("its own SQLite store")).toBe(isWarned);
  },
);
