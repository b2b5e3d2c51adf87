// A hundred changes under load. Backends trade names and tools trade marks, so a mix of two configs would show.
import { Agent } from "node:http";
import { expect, test } from "vitest";
import { ANY_PORT } from "../harness/processes.js";
import { diceFor } from "../support/dice.js";
import { send, toolCall } from "../support/http.js";
import { startBackend } from "../support/stack.js";
import { GATEWAY, startSigner } from "../support/tokens.js";
import { openStream, startUp } from "../support/up.js";

const NAMES = ["a", "b", "c"];
const ROLES = ["dev", "ops"];
const TOOLS = ["get", "put"];
const GRANTS = [["get"], ["put"], "read", "write"];

/** Which backend each name has, which tool is `read` there, and what each role is granted. */
function randomServers(dice, backends) {
  const chosen = dice.some(backends, 1, 3);
  return dice.some(NAMES, chosen.length, chosen.length).map((name, index) => ({
    name,
    backend: chosen[index],
    read: dice.pick(TOOLS),
    grants: Object.fromEntries(dice.some(ROLES, 0, 2).map((role) => [role, dice.pick(GRANTS)])),
  }));
}

function allows(servers, { name, backend, role, tool }) {
  const server = servers.find((each) => each.name === name && each.backend === backend);
  const grant = server?.grants[role];
  return grant === "write" || (grant === "read" ? server.read === tool : grant?.includes(tool) === true);
}

function configOf(servers, signer, steady, hasGate) {
  const entry = ({ name, backend, read }) => {
    const tools = Object.fromEntries(TOOLS.map((tool) => [tool, tool === read ? "read" : "write"]));
    return [name, { url: backend.url, tools }];
  };
  const grantsOf = (role) => servers.flatMap(({ name, grants }) => (grants[role] ? [[name, grants[role]]] : []));
  const rule = (role) => [
    role,
    { who: { roles: role }, mcp: { steady: "write", ...Object.fromEntries(grantsOf(role)) } },
  ];
  return {
    publicUrl: GATEWAY,
    auth: { issuer: signer.url, jwks: `${signer.url}/keys` },
    mcp: {
      servers: { steady: { url: steady.url, tools: ["get", "once"] }, ...Object.fromEntries(servers.map(entry)) },
    },
    access: Object.fromEntries(ROLES.map(rule)),
    limits: [{ tool: "once", rate: "1/d" }],
    ...(hasGate ? { gate: { listen: ANY_PORT }, store: "none" } : { gate: false }),
  };
}

test.each([
  ["with the gate", true, 100],
  ["with Envoy alone", false, 30],
])(
  "%s, changes fail no call to an unchanged server, and allow none that both configs deny",
  async (name, hasGate, changes) => {
    const dice = diceFor(name);
    const signer = await startSigner();
    const [steady, ...backends] = await Promise.all(Array.from({ length: 4 }, startBackend));
    const history = [randomServers(dice, backends)];
    const up = await startUp(configOf(history[0], signer, steady, hasGate));
    const agent = new Agent({ keepAlive: true });
    const tokens = new Map();
    for (const name of ["steady", ...NAMES]) {
      for (const role of ROLES)
        tokens.set(name + role, await signer.bearer(`/mcp/${name}`, { sub: role, roles: role }));
    }
    const call = ({ name, role, tool }, id = 0) =>
      send(
        up.url,
        { path: `/mcp/${name}`, body: toolCall(tool), headers: { ...tokens.get(name + role), "x-probe": id } },
        agent,
      );

    const streams = await Promise.all(
      Array.from({ length: 20 }, () => openStream(`${up.url}/mcp/steady`, tokens.get("steadydev"))),
    );
    expect((await call({ name: "steady", role: "dev", tool: "once" })).status).toBe(200);
    let inForce = 0;
    const steadyStatuses = [];
    const probes = [];
    async function callSteady() {
      while (inForce < changes) steadyStatuses.push((await call({ name: "steady", role: "dev", tool: "get" })).status);
    }
    async function probe() {
      while (inForce < changes) {
        const probe = { name: dice.pick(NAMES), role: dice.pick(ROLES), tool: dice.pick(TOOLS), oldest: inForce };
        await call(probe, probes.push(probe) - 1);
        probe.configs = history.slice(probe.oldest);
      }
    }
    const configDice = diceFor(`${name} configs`);
    const load = Promise.all([callSteady(), callSteady(), probe(), probe(), probe(), probe()]);
    for (; inForce < changes; inForce++) {
      history.push(randomServers(configDice, backends));
      expect(await up.change(configOf(history.at(-1), signer, steady, hasGate))).toMatchObject({ result: "applied" });
    }
    await load;

    const arrivals = backends.flatMap((backend) =>
      backend.received.map(({ headers }) => ({ ...probes[headers["x-probe"]], backend })),
    );
    const wrong = arrivals.filter((arrival) => !arrival.configs.some((servers) => allows(servers, arrival)));
    expect(wrong.map(({ name, role, tool, oldest }) => ({ name, role, tool, oldest }))).toEqual([]);
    expect(new Set(steadyStatuses)).toEqual(new Set([200]));
    expect(streams.filter((stream) => !stream.isOpen())).toEqual([]);
    expect((await call({ name: "steady", role: "dev", tool: "once" })).status).toBe(429);
    expect(Math.min(arrivals.length, probes.length - arrivals.length, steadyStatuses.length)).toBeGreaterThan(changes);
    console.log({ steady: steadyStatuses.length, probes: probes.length, arrivals: arrivals.length });
    agent.destroy();
    for (const stream of streams) stream.close();
    await up.stop("SIGINT");
  },
  300_000,
);
