// Nothing that goes wrong between the config and Envoy keeps a revocation away, or goes unreported.
import { copyFileSync, cpSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { doctor } from "../doctor/parts.js";
import {
  ANY_PORT,
  envoyConfig,
  freeAddress,
  Program,
  replicaFlags,
  scratchFile,
  startEnvoy,
  startWaybill,
  until,
  WAYBILL,
} from "../harness/processes.js";
import { certificate } from "../support/certificates.js";
import { newFolder, replaceFile } from "../support/files.js";
import { rpc, send } from "../support/http.js";
import { metricsOf } from "../support/stack.js";
import { NINE_LIMITS, startTeamGateway } from "../support/team-gateway.js";
import { nextLine, published } from "../support/up.js";

const APPLIED = { result: "applied" };
const FILES = "/mcp/files";

describe("under waybill up", () => {
  let gateway: Awaited<ReturnType<typeof startTeamGateway>>;
  const change = (...args: Parameters<typeof gateway.base>) => gateway.up.change(gateway.base(...args));
  const gaugeIs = (value: number) => until(`a gauge of ${value}`, async () => (await gateway.isBehind()) === value);
  async function statuses(count: number, ...args: Parameters<typeof gateway.call>) {
    const seen = [];
    while (seen.length < count) seen.push(await gateway.status(...args));
    return seen;
  }

  beforeAll(async () => {
    gateway = await startTeamGateway();
  });
  let edits = 0;
  beforeEach(() => change(["staff", "temp", `r${edits++}`]));
  afterAll(() => gateway.up.stop("SIGINT"));

  test("a rule that is removed while the disk is full goes once there is room", async () => {
    gateway.setDiskFull(true);
    expect(await change(["staff"])).toMatchObject({ level: "error", problem: expect.stringContaining("be written") });
    expect([await gateway.status(FILES, "temp"), await gateway.isBehind()]).toEqual([200, 1]);
    expect(await published(gateway.up, () => gateway.setDiskFull(false))).toMatchObject(APPLIED);
    expect(await gateway.status(FILES, "temp")).toBe(403);
    await gaugeIs(0);
  });

  test("a name that gets no answer from DNS does not keep a revocation waiting", async () => {
    const servers = { far: { url: "http://far.example/mcp" } };
    await change(["staff", "temp"], { servers });
    expect(await change(["staff"], { servers })).toMatchObject(APPLIED);
    expect(await gateway.status(FILES, "temp")).toBe(403);
    const stats = await (await fetch(`${gateway.up.envoy.admin}/stats?filter=cluster.mcp.far.update_`)).text();
    expect(stats).toMatch(/update_failure: 0\n.*update_success: 0/s);
  });

  test("a config that needs a restart takes away what it does, and adds nothing", async () => {
    const line = await change(["staff", "new"], { limits: NINE_LIMITS });
    expect(line).toMatchObject({ level: "error", result: "needs_restart" });
    const seen = await Promise.all(["staff", "temp", "new"].map((role) => gateway.status(FILES, role)));
    expect([...seen, await gateway.isBehind()]).toEqual([200, 403, 403, 1]);
    expect(await change(["staff", "new"])).toMatchObject(APPLIED);
    expect(await gateway.status(FILES, "new")).toBe(200);
    await gaugeIs(0);
  });

  test("teams' limits need no restart, and refill no bucket of anyone else", async () => {
    await change(["staff"], { limits: [{ mcp: "files", tool: "put", rate: "2/h" }] });
    await gateway.changeTeam("shop", await gateway.team("shop", ["dev"], { limits: [{ tool: "put", rate: "2/h" }] }));
    expect(await statuses(3, FILES, "staff")).toEqual([200, 200, 429]);
    expect(await statuses(3, "/mcp/shop/db", "dev")).toEqual([200, 200, 429]);
    for (const per of ["all", "caller"]) {
      const limits = ["s", "min", "h", "d"].flatMap((unit, index) => [
        { per, rate: `${50 + index}/${unit}` },
        { per, tool: "put", rate: unit === "h" ? "2/h" : `${60 + index}/${unit}` },
      ]);
      expect(await gateway.changeTeam(per, await gateway.team(per, ["dev"], { limits }))).toMatchObject(APPLIED);
      expect(await statuses(3, `/mcp/${per}/db`, "dev")).toEqual([200, 200, 429]);
      expect([await gateway.status(FILES, "staff"), await gateway.status("/mcp/shop/db", "dev")]).toEqual([429, 429]);
    }
    expect(await doctor(gateway.up)).toEqual({ exit: 0, errors: [], warnings: [] });
    const teams = newFolder();
    cpSync(dirname(gateway.teamFile("shop")), teams, { recursive: true });
    replaceFile(`${teams}/shop.yaml`, await gateway.team("shop", ["dev"], { limits: [{ tool: "put", rate: "1/h" }] }));
    const other = { ...parse(readFileSync(gateway.up.configFile, "utf8")), include: [`${teams}/*.yaml`] };
    const configFile = scratchFile("waybill.yaml", stringify(other));
    expect(await doctor({ envoy: gateway.up.envoy, configFile })).toMatchObject({ errors: ["limits_differ"] });
  });

  test("a team's limits count the same calls as the base's would, in the same order", async () => {
    const limits = [{ tool: "put", per: "caller", rate: "3/h" }, { method: "ping", rate: "1/d" }, { rate: "7/d" }];
    await change(["staff"], { limits: [{ tool: "get", per: "caller", rate: "1/d" }] });
    await gateway.changeTeam("bank", await gateway.team("bank", ["dev"], { limits }));
    const path = "/mcp/bank/db";
    const ping = async () => {
      const headers = await gateway.signer.bearer(path, { roles: "dev" });
      return (await send(gateway.up.url, { path, body: rpc("ping"), headers })).status;
    };
    expect(await statuses(5, path, "dev", { sub: "ann" })).toEqual([200, 200, 200, 429, 429]);
    const refused = await gateway.call(path, "dev", { sub: "ann" });
    expect(refused.headers).toMatchObject({ "x-waybill-limit": "3/h for each caller", "retry-after": "1200" });
    expect(refused.body).toContain("(3/h for each caller). Try again in 1200 seconds");
    expect(await statuses(3, path, "dev", { sub: "ann", tool: "get" })).toEqual([200, 429, 429]);
    expect([await ping(), await ping()]).toEqual([200, 429]);
    expect((await send(gateway.up.url, { path, verb: "OPTIONS" })).status).not.toBe(429);
    // Five calls have run, and no refused one has used up the shared seven.
    expect(await statuses(3, path, "dev", { sub: "bob" })).toEqual([200, 200, 429]);
  });

  test("a team's file that Envoy rejects keeps its last good entries, holds up nobody, and is tried again", async () => {
    const { team, teamFile, status, up } = gateway;
    await gateway.changeTeam("ops", await team("ops", ["dev", "temp"]));
    const secure = { vault: { url: "https://127.0.0.1:1/mcp" } };
    const blamed = { level: "error", result: "rejected", teams: [teamFile("ops")] };
    expect(await gateway.changeTeam("ops", await team("ops", ["dev", "new"], {}, secure))).toMatchObject(blamed);
    const ofOps = () => Promise.all(["dev", "temp", "new"].map((role) => status("/mcp/ops/db", role)));
    expect(await ofOps()).toEqual([200, 403, 403]);

    expect(await gateway.changeTeam("web", await team("web", ["dev"]))).toMatchObject(blamed);
    expect(await change(["staff", "new"])).toMatchObject(blamed);
    const others = [status("/mcp/web/db", "dev"), status(FILES, "new"), status(FILES, "temp"), gateway.isBehind()];
    expect(await Promise.all(others)).toEqual([200, 200, 403, 1]);

    expect(await published(up, () => copyFileSync(certificate().cert, gateway.caFile))).toMatchObject(APPLIED);
    expect(await ofOps()).toEqual([200, 403, 200]);
    await gaugeIs(0);
    rmSync(teamFile("ops"));
  });
});

test("neither a rejected file nor a silent name of a team keeps the gateway from starting", async () => {
  const at = (url: string) => ({ mcp: { servers: { db: { url } } } });
  const gateway = await startTeamGateway({ ops: at("https://127.0.0.1:1/mcp"), far: at("http://far.example/mcp") });
  expect(await gateway.up.line({ result: "rejected" })).toMatchObject({ teams: [gateway.teamFile("ops")] });
  expect([await gateway.status(FILES, "staff"), await gateway.isBehind()]).toEqual([200, 1]);
  await gateway.up.stop("SIGINT");
});

describe("under waybill serve", () => {
  const config = (servers: object, more = {}) => stringify({ mcp: { servers }, ...more });
  const [a, b] = [{ url: "http://127.0.0.1:1/a" }, { url: "http://127.0.0.1:1/b" }];
  const first = config({ a, b });
  let file;
  let service;
  const isBehind = async () => (await metricsOf(service)).waybill_envoy_behind;
  const gaugeIs = (value: number) => until(`a gauge of ${value}`, async () => (await isBehind()) === value);
  const print = () => envoyConfig(["--config", file, ...replicaFlags(service)]);
  const reload = (text: string) => nextLine(service, /^config reloaded/, () => replaceFile(file, text));

  beforeAll(async () => {
    file = scratchFile("waybill.yaml", first);
    service = await startWaybill(["--config", file]);
  });
  afterAll(() => service.stop());

  test.each([
    ["another url", config({ a, b: { url: "http://127.0.0.1:2/b" } }), 1],
    ["a new server", config({ a, b, c: { url: "http://127.0.0.1:1/c" } }), 1],
    ["keepHeaders", config({ a, b }, { keepHeaders: ["x-mcp-vendor"] }), 1],
    ["another order", config({ b, a }), 0],
    ["a key that Envoy does not know of", config({ a, b }, { shutdown: { timeout: "3s" } }), 0],
  ])("the gauge and the log tell whether Envoy needs %s", async (_, text, expected) => {
    const envoy = await startEnvoy(print());
    const seen = service.lines.length;
    await reload(text);
    await gaugeIs(expected);
    await nextLine(service, /^config reloaded/, () => service.child.kill("SIGHUP"));
    expect(service.lines.slice(seen).filter(({ msg }) => msg.includes("envoy-config")).length).toBe(expected);
    expect(await isBehind()).toBe(expected);
    await reload(first);
    await gaugeIs(0);
    await envoy.stop();
  });

  test("the gauge is up while any Envoy runs a config that was printed for another", async () => {
    const old = await startEnvoy(print());
    await reload(config({ a }));
    const fresh = await startEnvoy(print());
    await gaugeIs(1);
    await old.stop();
    await gaugeIs(0);
    await fresh.stop();
  });

  test("the gauge is up while envoy-config --watch does not follow", async () => {
    const folder = newFolder();
    const ports = ["--listener", ANY_PORT, "--envoy-admin", await freeAddress(), ...replicaFlags(service)];
    const flags = [WAYBILL, "envoy-config", "--config", file, "--out", folder, "--watch", ...ports];
    const watcher = new Program(process.execPath, flags);
    await watcher.line({ msg: "watching" });
    const envoy = await startEnvoy(readFileSync(`${folder}/envoy.yaml`, "utf8"));
    await watcher.stop();
    await reload(config({ b }));
    expect(await isBehind()).toBe(1);
    const next = new Program(process.execPath, flags);
    await next.line(APPLIED);
    await gaugeIs(0);
    await Promise.all([next.stop(), envoy.stop()]);
  });
});
