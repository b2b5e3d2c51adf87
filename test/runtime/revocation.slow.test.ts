// A grant or a key is taken away while something else goes wrong. The seed pairs them.
import { rmSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { until } from "../harness/processes.js";
import { diceFor } from "../support/dice.js";
import { replaceFile } from "../support/files.js";
import { metricsOf } from "../support/stack.js";
import { NINE_LIMITS, startTeamGateway } from "../support/team-gateway.js";
import { startSigner } from "../support/tokens.js";

const PROMISED_MS = 5000;
const FILES = "/mcp/files";
const BASE_LIMITS = [{ tool: "get", rate: "2/h" }];

let gateway: Awaited<ReturnType<typeof startTeamGateway>>;
let second: Awaited<ReturnType<typeof startSigner>>;
/** What the base config is made from, and how files are saved. */
let state: { roles: string[]; more: object; save(file: string, text: string): void };

async function reloads(): Promise<number> {
  const metrics = Object.entries(await metricsOf(gateway.up));
  return metrics.reduce((sum, [name, count]) => sum + (name.startsWith("waybill_config_reloads_total") ? count : 0), 0);
}

/** Resolves once Waybill has read the file. */
async function save(file: string, text: string, write = state.save) {
  const before = await reloads();
  write(file, text);
  await until("a reload", async () => (await reloads()) > before);
}

function saveBase(changes: Partial<typeof state>, write?: typeof state.save) {
  Object.assign(state, changes);
  return save(gateway.up.configFile, stringify(gateway.base(state.roles, state.more)), write);
}

const saveTeam = async (...args: Parameters<typeof gateway.team>) =>
  save(gateway.teamFile(args[0]), await gateway.team(...args));
const keysOf = (...signers) => JSON.stringify({ keys: signers.flatMap(({ keys }) => JSON.parse(keys).keys) });

const REVOCATIONS = {
  "a rule of the base": {
    call: () => gateway.status(FILES, "temp"),
    make: () => saveBase({ roles: state.roles.filter((role) => role !== "temp") }),
    refusal: 403,
  },
  "a team's rule": {
    call: () => gateway.status("/mcp/shop/db", "temp"),
    make: () => saveTeam("shop", ["dev"]),
    refusal: 403,
  },
  "a key": {
    call: () => gateway.status(FILES, "staff", { by: second }),
    make: () => save(gateway.jwks, keysOf(gateway.signer)),
    refusal: 401,
  },
};

/** Only one with an `end` may delay a revocation. The others last for the whole round. */
const FAULTS: Record<string, { begin(): unknown; end?(): unknown }> = {
  "a wider grant that is saved in place": { begin: () => saveBase({ roles: [...state.roles, "new"] }, writeFileSync) },
  "a write that is held back": {
    begin() {
      state.save = writeFileSync;
      return saveBase({ more: {} });
    },
  },
  "a full disk": { begin: () => gateway.setDiskFull(true), end: () => gateway.setDiskFull(false) },
  "a name with no answer": {
    begin: () => saveBase({ more: { ...state.more, servers: { far: { url: "http://far.example/mcp" } } } }),
  },
  "a team's eight limits": {
    begin: () => saveTeam("other", ["dev"], { limits: NINE_LIMITS.slice(1) }),
  },
  "a team's invalid file, and a wider base": {
    async begin() {
      await save(gateway.teamFile("other"), "mcp: [");
      await saveBase({ roles: [...state.roles, "new"] }, replaceFile);
    },
  },
  "a team's file that Envoy rejects": {
    begin: () => saveTeam("other", ["dev"], {}, { vault: { url: "https://127.0.0.1:1/mcp" } }),
  },
  "a change that needs a restart": { begin: () => saveBase({ more: { limits: NINE_LIMITS } }) },
};

async function reset() {
  state = { roles: ["staff", "temp"], more: { limits: BASE_LIMITS }, save: replaceFile };
  rmSync(gateway.teamFile("other"), { force: true });
  replaceFile(gateway.jwks, keysOf(gateway.signer, second));
  replaceFile(gateway.teamFile("shop"), await gateway.team("shop", ["dev", "temp"]));
  replaceFile(gateway.up.configFile, stringify(gateway.base(state.roles, state.more)));
  await until("a gateway in step", async () => {
    const statuses = await Promise.all(Object.values(REVOCATIONS).map(({ call }) => call()));
    const { waybill_envoy_behind, waybill_config_stale } = await metricsOf(gateway.up);
    return statuses.every((status) => status === 200) && !waybill_envoy_behind && !waybill_config_stale;
  });
  // A reload for one of these files must not be taken for that of a later one.
  await until("no more reloads", async () => (await reloads()) === (await setTimeout(700).then(reloads)));
}

beforeAll(async () => {
  [gateway, second] = await Promise.all([startTeamGateway(), startSigner()]);
});
afterAll(() => gateway.up.stop("SIGINT"));

const dice = diceFor("revocations");
const kinds = dice.some(Object.keys(REVOCATIONS), 3, 3);
const faults = dice.some(Object.keys(FAULTS), Object.keys(FAULTS).length, Object.keys(FAULTS).length);
const rounds = faults.map((fault, index) => ({
  fault,
  revocation: kinds[index % kinds.length],
  manner: dice.pick(["by rename", "in place"]),
  lastsMs: dice.between(200, 1500),
}));

test.each(rounds)("$revocation goes, $manner, during $fault", async ({ fault, revocation, manner, lastsMs }) => {
  const [{ begin, end }, { call, make, refusal }] = [FAULTS[fault], REVOCATIONS[revocation]];
  await reset();
  if (manner === "in place") state.save = writeFileSync;
  await begin();
  let endedAt = Date.now();
  await make();
  async function isRefused() {
    const isBehind = await gateway.isBehind();
    const status = await call();
    if (status === 200) expect(isBehind, "the gauge, while the call gets through").toBe(1);
    return status === refusal;
  }
  if (end) {
    try {
      for (const last = Date.now() + lastsMs; Date.now() < last; await setTimeout(50)) await isRefused();
    } finally {
      await end();
    }
    endedAt = Date.now();
  }
  await until("the refusal", isRefused);
  expect(Date.now() - endedAt).toBeLessThan(PROMISED_MS);
  expect([await gateway.status(FILES, "staff"), await gateway.status("/mcp/shop/db", "dev")]).toEqual([200, 200]);
});
