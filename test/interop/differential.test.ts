// The promise, against real servers: whenever one runs something, the label names exactly that.
// If a request disagrees with its label, mend the labelling of all like it, and add it to test/support/cases.ts.
// MCP's GET, HEAD and DELETE are not generated.
import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Request, rpc, send, sendHttp2, toolCall } from "../support/http.js";
import { ACCEPT, requestKinds } from "./generator.js";
import { SERVERS, startGateway, startServers, TOOLS } from "./programs.js";

const REQUESTS = Number(process.env.REQUESTS ?? 1000);
const AT_ONCE = 8;
/** For each kind of request: the least share that must run, and the fewest different things that they must run. */
const MIN_SHARE = 0.1;
const MIN_VARIETY = 6;

const LISTED = ["get_deploy", "diagnose"];

/** The SDKs answer a listing themselves, so only the reply shows that one ran. */
function listingsIn({ body }) {
  return [...body.matchAll(/"(tools|prompts)":\[/g)].map(([, kind]) => ({ ran: `${kind}/list` }));
}

const labelFor = ({ ran, name }) => (name ? `${ran} ${LISTED.includes(name) ? name : "other"}` : ran);
const labelIn = (log) =>
  [log.a2a_method, log.mcp_method, log.mcp_toolname, log.mcp_promptname].filter(Boolean).join(" ");

describe.each(Object.keys(SERVERS))("%s servers", (language) => {
  let servers: Awaited<ReturnType<typeof startServers>>;
  let gateway: Awaited<ReturnType<typeof startGateway>>;
  let session: string;

  beforeAll(async () => {
    servers = await startServers(language);
    gateway = await startGateway(servers, {
      patch: ({ manager }) => Object.assign(manager, { preserve_external_request_id: true }),
    });
    const path = `${TOOLS}/session`;
    const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "generator", version: "1" } };
    const reply = await gateway.call({ path, headers: ACCEPT, body: rpc("initialize", hello) });
    session = reply.headers["mcp-session-id"];
    const headers = { ...ACCEPT, "mcp-session-id": session };
    await gateway.call({ path, headers, body: '{"jsonrpc":"2.0","method":"notifications/initialized"}' });
  });
  afterAll(() => Promise.all([servers?.stop(), gateway?.stop()]));

  /** Each request that made the server run something, with what it ran and Envoy's line. */
  async function whatRan(requests: Request[]) {
    const sent = requests.map((request) => ({ id: randomUUID(), request, runs: [] }));
    const queue = sent.values();
    const sendAll = async () => {
      for (const { id, request, runs } of queue) {
        const tagged = { ...request, headers: { ...request.headers, "x-request-id": id } };
        runs.push(...listingsIn(await (request.host ? sendHttp2 : send)(gateway.envoy.url, tagged)));
      }
    };
    const printed = servers.lines.length;
    await Promise.all(Array.from({ length: AT_ONCE }, sendAll));
    // The server prints in order, so this call's line comes after all of theirs.
    const last = randomUUID();
    await send(servers.mcp, { path: TOOLS, headers: { ...ACCEPT, "x-request-id": last }, body: toolCall("shell") });
    await servers.line({ request: last });
    for (const line of servers.lines.slice(printed).filter(({ ran, request }) => ran && request !== last)) {
      const cause = sent.find(({ id }) => id === line.request);
      expect(cause, `the request behind ${JSON.stringify(line)}`).toBeDefined();
      cause.runs.push(line);
    }
    const ran = sent.filter(({ runs }) => runs.length > 0);
    return Promise.all(ran.map(async (each) => ({ ...each, log: await gateway.envoy.line({ request_id: each.id }) })));
  }

  test.each(Object.keys(requestKinds("")))("%s", async (kind) => {
    const ran = await whatRan(fc.sample(requestKinds(session)[kind], { numRuns: REQUESTS, unbiased: true }));
    const variety = new Set(ran.flatMap(({ runs }) => runs.map((run) => `${run.ran} ${run.name}`))).size;
    console.log(`${language}, ${kind}: ${ran.length} of ${REQUESTS} ran, ${variety} different things`);

    const disagreements = ran
      .filter(({ log, runs }) => log.reason || runs.length > 1 || labelFor(runs[0]) !== labelIn(log))
      .map(({ request, log, runs }) => `ran ${runs.map(labelFor)} as ${labelIn(log)}: ${JSON.stringify(request)}`);
    expect(disagreements).toEqual([]);
    expect(ran.length).toBeGreaterThanOrEqual(REQUESTS * MIN_SHARE);
    expect(variety).toBeGreaterThanOrEqual(MIN_VARIETY);
  });
});
