// Generated callers and calls for the names whose rules change. Most just meet a recent rule, or just miss it.
import { isDeepStrictEqual } from "node:util";
import { generateCall } from "../../support/access-calls.js";
import { TOOLS } from "../../support/access-configs.js";
import { diceFor } from "../../support/dice.js";
import { rpc } from "../../support/http.js";
import { GATEWAY } from "../../support/tokens.js";
import { tool } from "../../support/tool-server.js";
import { checks } from "./checks.js";
import { repeat, repeatMany } from "./clock.js";
import { allows, caseOf } from "./witness.js";

/** A list has the tools that a caller may call, also those that it may call only with some arguments. */
function toolsShown({ expectationOf }, call) {
  const asking = (name) => ({ ...call, path: "", asks: { protocol: "mcp", method: "tools/call", tool: name } });
  return TOOLS.filter((name) => ["allowed", "unmet"].includes(expectationOf(asking(name)).result));
}

export function ruleTraffic(client, editions, gateway) {
  const dice = diceFor("soak calls");
  const openAgents = Object.keys(editions.open.a2a.agents).map((name) => `${GATEWAY}/a2a/${name}`);

  function callAt(edition, isWanted = (_call) => true) {
    const call = generateCall(dice, edition.changing);
    return isWanted(call) && !openAgents.includes(call.address) ? call : callAt(edition, isWanted);
  }

  /** A call that was allowed by the edition that has just left force, or by the next to leave. */
  async function outgoing() {
    const edition = dice.pick(editions.since(gateway.oldestInForce() - 1).slice(0, 2));
    const { call, isDenied, hasArrived } = await attempt(callAt(edition, (each) => allows(edition, each)));
    if (isDenied) checks.revocations.judge(!hasArrived, "one arrived", caseOf(call));
  }

  async function attempt(planned) {
    let hasArrived = false;
    const run = () => {
      hasArrived = true;
    };
    const call = await client({ ...planned, run });
    if (call.body.includes("condition_failed")) call.leavesRow("refused");
    const isDenied = !call.inForce().some((edition) => allows(edition, call));
    if (isDenied) checks.denials.count();
    return { call, isDenied, hasArrived };
  }

  async function list() {
    const { request, ...caller } = callAt(editions.newest, ({ asks }) => asks.method === "tools/call");
    const call = await client({
      ...caller,
      request: { ...request, body: rpc("tools/list") },
      asks: { protocol: "mcp", method: "tools/list" },
      run: () => ({ tools: TOOLS.map((name) => tool(name)) }),
    });
    const shown = call.json?.result?.tools.map(({ name }) => name);
    if (!shown) return;
    const isRight = call.inForce().some((edition) => isDeepStrictEqual(shown, toolsShown(edition, call)));
    checks.lists.judge(isRight, "no config in force gives this list", { ...caseOf(call), shown });
  }

  return [...repeatMany(2, 10, () => attempt(callAt(editions.newest))), repeat(10, outgoing), repeat(50, list)];
}
