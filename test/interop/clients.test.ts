// Every client against every server, directly and through the gateway.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import {
  A2A_CLIENTS,
  cardsFor,
  erasOf,
  INTERFACES,
  MCP_CLIENTS,
  runClient,
  SERVERS,
  startGateway,
  startServers,
} from "./programs.js";

const [WORKING, CANCELED] = ["TASK_STATE_WORKING", "TASK_STATE_CANCELED"];
const A2A_SAW = {
  ...{ send: "sunny", stream: WORKING, get: WORKING, subscribe: WORKING },
  ...{ cancel: CANCELED, streamEnd: CANCELED, subscribeEnd: CANCELED },
};
const A2A_LOGGED = [
  "CancelTask write",
  "GetTask read",
  "SendMessage write",
  "SendStreamingMessage write",
  "SubscribeToTask read",
];

/** Pairs of SDKs that do not understand each other, with or without a gateway. */
const BROKEN_PAIRS = { "Go to TypeScript, rest 0.3": "unexpected HTTP status 201" };

const MCP_SAW = { tools: 6, progress: true, restart: "stuck", get: "running", prompt: "Why?" };
const MCP_CALLS = [
  "tools/list read",
  "tools/call watch_deploy read",
  "tools/call restart_deploy write",
  "tools/call get_deploy read",
  "prompts/get diagnose read",
];
const IN_SESSION = ["initialize", "notifications/initialized", "notifications/cancelled", "response", "stream"].map(
  (method) => `${method} read`,
);
const MCP_LOGGED = {
  "2026-07-28": [...MCP_CALLS, "server/discover read"],
  "2025-11-25": [...MCP_CALLS, ...IN_SESSION, "terminate read"],
  "HTTP+SSE": [...MCP_CALLS, ...IN_SESSION],
};

const words = (...labels) => labels.filter(Boolean).join(" ");
const eventually = (check) => vi.waitFor(check, 10_000);

describe.each(Object.keys(SERVERS))("%s servers", (language) => {
  let servers: Awaited<ReturnType<typeof startServers>>;
  let gateway: Awaited<ReturnType<typeof startGateway>>;
  beforeAll(async () => {
    servers = await startServers(language);
    gateway = await startGateway(servers);
  });
  afterAll(() => Promise.all([servers?.stop(), gateway?.stop()]));

  /** Envoy's lines for the requests that start from now on. */
  function watchLog() {
    const start = Date.now();
    return () => gateway.envoy.lines.filter(({ time }) => Date.parse(time) >= start);
  }

  test.each(Object.keys(A2A_CLIENTS))("the %s A2A client, on every binding and version", async (client) => {
    const log = watchLog();
    const saw = await runClient(A2A_CLIENTS[client], [...(await cardsFor(gateway)), ...(await cardsFor(servers))]);

    for (const [index, { binding, version }] of INTERFACES.entries()) {
      const name = `${client} to ${language}, ${binding} ${version}`;
      const broken = BROKEN_PAIRS[name];
      const expected = broken ? { error: expect.stringContaining(broken) } : A2A_SAW;
      const [proxied, direct] = [saw[index], saw[index + INTERFACES.length]];
      expect.soft({ direct, proxied }, name).toEqual({ direct: expected, proxied: expected });
      const logged = () =>
        log()
          .filter(
            (line) => line.a2a_agent === "weather" && line.a2a_binding === binding && line.a2a_version === version,
          )
          .map((line) => words(line.a2a_method, line.a2a_access));
      await eventually(() => expect(logged().sort(), name).toEqual(broken ? ["SendMessage write"] : A2A_LOGGED));
    }
  });

  test.each(Object.keys(MCP_CLIENTS))("the %s MCP client, in each era", async (client) => {
    const log = watchLog();
    const printed = servers.lines.length;
    const eras = erasOf(client);
    const urls = eras.flatMap(({ path }) => [servers.mcp + path, gateway.mcp + path]);
    expect(await runClient(MCP_CLIENTS[client], urls)).toEqual(urls.map(() => MCP_SAW));
    const cancelled = () => servers.lines.slice(printed).filter(({ msg }) => msg === "cancelled");
    await eventually(() => expect(cancelled()).toHaveLength(urls.length));

    const logged = ({ path }) =>
      log()
        .filter((line) => line.mcp_servername === "control-plane")
        .filter((line) => line.path.replace(/\/messages\/?$/, "/sse") === new URL(gateway.mcp + path).pathname)
        .map((line) => words(line.mcp_method, line.mcp_toolname, line.mcp_promptname, line.mcp_access));
    for (const each of eras) {
      await eventually(() => expect(logged(each), each.era).toEqual(expect.arrayContaining(MCP_LOGGED[each.era])));
    }
    expect(log().filter((line) => line.reason || line.mcp_method === "other")).toEqual([]);
  });
});
