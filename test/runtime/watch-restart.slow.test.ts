// An `envoy-config --watch` that starts on a config which Envoy cannot take goes on from the one before it.
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import {
  ANY_PORT,
  freeAddress,
  Program,
  replicaFlags,
  startEnvoy,
  startWaybill,
  until,
  WAYBILL,
} from "../harness/processes.js";
import { newFolder, replaceFile } from "../support/files.js";
import { send, toolCall } from "../support/http.js";
import { startBackend } from "../support/stack.js";
import { NINE_LIMITS, rulesFor } from "../support/team-gateway.js";
import { GATEWAY, startSigner } from "../support/tokens.js";

test("it passes on revocations, and keeps every team's last good entries", async () => {
  const [signer, files, red, blue] = await Promise.all([startSigner(), startBackend(), startBackend(), startBackend()]);
  const [home, folder] = [newFolder(), newFolder()];
  mkdirSync(`${home}/teams`);
  replaceFile(`${home}/keys.json`, signer.keys);
  const tools = { get: "read", put: "write" };
  const saveBase = (roles: string[], more = {}) =>
    replaceFile(
      `${home}/waybill.yaml`,
      stringify({
        publicUrl: GATEWAY,
        auth: { issuer: signer.url, jwks: "keys.json" },
        gate: false,
        include: ["teams/*.yaml"],
        mcp: { servers: { files: { url: files.url, tools } } },
        access: rulesFor(roles, { mcp: { files: "write" } }),
        ...more,
      }),
    );
  const saveTeam = (name: string, url: string, roles: string[], others = {}) => {
    const db = { url, tools, access: rulesFor(roles, { access: "write" }) };
    replaceFile(`${home}/teams/${name}.yaml`, stringify({ mcp: { servers: { db, ...others } } }));
  };
  saveBase(["staff", "temp"]);
  saveTeam("red", red.url, ["dev", "temp"]);
  saveTeam("blue", blue.url, ["dev"]);

  const config = ["--config", `${home}/waybill.yaml`];
  const service = await startWaybill(config);
  const ports = ["--listener", ANY_PORT, "--envoy-admin", await freeAddress(), ...replicaFlags(service)];
  const out = ["--out", folder, "--watch", "--ca-file", `${home}/missing.pem`];
  async function watcherThatSays(line: object) {
    const watcher = new Program(process.execPath, [WAYBILL, "envoy-config", ...config, ...out, ...ports]);
    await watcher.line({ msg: "watching" });
    await watcher.stop();
    expect(watcher.lines).toContainEqual(expect.objectContaining(line));
  }
  await watcherThatSays({ result: "written" });
  expect(statSync(`${folder}/last-taken.json`).mode & 0o777).toBe(0o600);
  const envoy = await startEnvoy(readFileSync(`${folder}/envoy.yaml`, "utf8"));
  async function status(path: string, roles: string) {
    const headers = await signer.bearer(path, { iss: signer.url, roles });
    return (await send(envoy.url, { path, body: toolCall("put"), headers })).status;
  }
  await until("a call", async () => (await status("/mcp/files", "temp")) === 200);

  saveTeam("red", red.url, ["dev"], { vault: { url: "https://127.0.0.1:1/mcp" } });
  await watcherThatSays({ result: "rejected", teams: [`${home}/teams/red.yaml`] });
  const ofTeams = [status("/mcp/red/db", "dev"), status("/mcp/red/db", "temp"), status("/mcp/blue/db", "dev")];
  expect(await Promise.all(ofTeams)).toEqual([200, 403, 200]);

  saveBase(["staff", "new"], { limits: NINE_LIMITS });
  await watcherThatSays({ result: "needs_restart" });
  expect(await Promise.all(["staff", "temp", "new"].map((role) => status("/mcp/files", role)))).toEqual([
    200, 403, 403,
  ]);
  await Promise.all([envoy.stop(), service.stop()]);
});
