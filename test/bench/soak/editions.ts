// The configs of a run, in order. Some names never change. The generated ones get new rules and marks in each edition.
import { generateConfig, generateRules } from "../../support/access-configs.js";
import { withAuth } from "../../support/access-stack.js";
import { expectationsOf } from "../../support/access-trials.js";
import { APPROVER } from "../../support/approvals.js";
import { diceFor } from "../../support/dice.js";
import { standardConfig } from "../../support/stack.js";

/** The steady names, and the role that may always call them. */
export const DEPLOYS = "deploys";
export const PLANNER = "planner";
export const WORKER = "worker";

const steadyNames = (url) => ({
  mcp: {
    servers: {
      [DEPLOYS]: {
        url: `${url}/mcp/${DEPLOYS}`,
        tools: { rollback_deploy: { access: "write", approval: { role: APPROVER.roles[0] } } },
      },
    },
  },
  a2a: { agents: { [PLANNER]: { url: `${url}/a2a/${PLANNER}` } } },
  access: { workers: { who: { roles: WORKER }, mcp: { [DEPLOYS]: "write" }, a2a: { [PLANNER]: "write" } } },
});

const joined = (parts, pick) => Object.assign({}, ...parts.map(pick));

export class Editions {
  /** The config of the Envoy that has no rules. */
  readonly open;
  private readonly all = [];
  private readonly dice = diceFor("soak configs");
  private readonly generated;

  constructor(private readonly places) {
    this.open = standardConfig({ url: places.labelBackendUrl, http2Url: places.labelBackendUrl });
    this.generated = generateConfig(this.dice, places.witnessUrl, { gate: true });
    for (const name of Object.keys(this.open.a2a.agents)) delete this.generated.a2a.agents[name];
    this.add();
  }

  get newest() {
    return this.all.at(-1);
  }

  /** This edition and all later ones. */
  since(number) {
    return this.all.slice(Math.max(0, number));
  }

  add() {
    const number = this.all.length;
    const changing = this.nextChanging();
    const settings = this.settingsWith(changing, number);
    this.all.push({ number, changing, settings, expectationOf: expectationsOf(settings) });
  }

  /** One server may be missing, each tool is marked anew, and all rules are new. */
  private nextChanging() {
    const { dice, generated } = this;
    const servers = Object.entries(structuredClone(generated.mcp.servers));
    const kept = dice.some(servers, servers.length - 1, servers.length);
    for (const [, { tools }] of kept) for (const tool in tools) tools[tool] = dice.pick(["read", "write"]);
    const names = { ...generated, auth: {}, mcp: { ...generated.mcp, servers: Object.fromEntries(kept) } };
    return { ...names, access: generateRules(dice, names) };
  }

  private settingsWith(changing, number) {
    const { signer, store, witnessUrl } = this.places;
    // Nobody calls it. A name that is never used again shows whatever is kept for each name.
    const passing = { a2a: { agents: { [`extra${number}`]: { url: `${witnessUrl}/extra/${number}` } } } };
    const parts = [this.open, steadyNames(witnessUrl), changing, passing];
    const settings = {
      shutdown: {},
      store,
      gate: {},
      // An outage leaves requests that nobody decides.
      approvals: { askOnCall: true, maxPending: 1000 },
      mcp: { ...changing.mcp, servers: joined(parts, ({ mcp }) => mcp?.servers) },
      a2a: { ...changing.a2a, agents: joined(parts, ({ a2a }) => a2a.agents) },
      access: joined(parts, ({ access }) => access),
    };
    return withAuth(settings, signer);
  }
}
