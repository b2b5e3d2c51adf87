// Approvals with unchanged servers and clients, each connected to one address with one token.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ANY_PORT } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { send } from "../support/http.js";
import { startReceiver } from "../support/receiver.js";
import { GATEWAY, startSigner } from "../support/tokens.js";
import { startUp } from "../support/up.js";
import { CLIENTS, SERVERS, startServer } from "./public-servers.js";

const entity = (name) => ({ entities: [{ name, entityType: "note", observations: [] }] });
const CALLS = {
  everything: (word) => ({ tool: "echo", arguments: { message: word } }),
  shelves: (word) => ({ tool: "lend_book", arguments: { title: word } }),
  memory: (word) => ({ tool: "create_entities", arguments: entity(word) }),
};

const [signer, receiver] = await Promise.all([startSigner(), startReceiver()]);
let servers;
let up;

beforeAll(async () => {
  const chosen = SERVERS.filter(({ name }) => name in CALLS);
  servers = await Promise.all(chosen.map(startServer));
  const settings = {
    publicUrl: GATEWAY,
    auth: { issuer: signer.url, jwks: signer.url },
    gate: { listen: ANY_PORT },
    approvals: { listen: ANY_PORT, askOnCall: true, notify: [receiver.destination] },
  };
  up = await startUp(settings);
  for (const [index, { name }] of chosen.entries())
    await waybill(["add", name, servers[index].url], { cwd: up.folder });
  const config = parse(readFileSync(up.configFile, "utf8"));
  for (const [name, call] of Object.entries(CALLS))
    config.mcp.servers[name].tools[call("").tool] = { approval: { role: "approver" } };
  await up.line({ msg: "serving", name: chosen.at(-1).name });
  await up.change(config);
}, 300_000);
afterAll(() => Promise.all([up.stop("SIGINT"), ...servers.map((server) => server.stop())]));

describe.each(Object.keys(CALLS))("%s", (name) => {
  test.each(Object.keys(CLIENTS))("and %s: a call, a notice, an approval, the same call, one run", async (client) => {
    const token = await signer.token({ sub: "agent", aud: `${GATEWAY}/mcp/${name}` });
    const { tool, arguments: values } = CALLS[name](`from ${client}`);
    const call = async (given) =>
      (await CLIENTS[client](`${up.url}/mcp/${name}`, { tool, arguments: given }, token)).text;
    expect(await call({ nonsense: 1 })).toContain("nobody was asked");

    const reason = `${client} needs ${name}.`;
    const asked = await call({ ...values, approvalReason: reason });
    const { approvalId, url } = await receiver.next("approval.requested", { reason });
    expect(asked).toContain(url);
    const headers = await signer.bearer("/approvals", { sub: "on-call", roles: ["approver"] });
    await send(up.url, { path: `${new URL(url).pathname}/approve`, headers });

    const result = await call({ ...values, approvalReason: reason });
    expect(result).toContain(`from ${client}`);
    const replay = await call(values);
    expect([replay.startsWith("approval_replayed"), replay.endsWith(result)]).toEqual([true, true]);
    await receiver.next("approval.ran", { approvalId, outcome: "ok" });
    await up.line({ approval_id: approvalId, response_code_details: "approval_replayed" });
    const forwarded = up.lines.filter((line) => line.approval_id === approvalId && line.mcp_outcome);
    expect(forwarded).toHaveLength(1);
  });
});
