// Over HTTP+SSE a call's request ends at once, and its result comes later on the session's stream.
import { setTimeout } from "node:timers/promises";
import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack, withAuth } from "../support/access-stack.js";
import { blocksOf } from "../support/blocks.js";
import { rpc, toolCall } from "../support/http.js";
import { startPostgres } from "../support/postgres.js";
import { metricsOf } from "../support/stack.js";
import { EVENTS, event, lastEventOf, notice, openStream, reload, startHolder } from "../support/streams.js";

const PATH = "/mcp/files";
const RESULT = event({ jsonrpc: "2.0", id: 1, result: { content: [{ type: "text", text: "the secret" }] } });
const WRITE = toolCall("write", { path: "/home/bob/notes" });
const under = (folder: string) => [{ write: { path: { under: folder } } }];

let holder: Awaited<ReturnType<typeof startHolder>>;
let stack: AccessStack;

const settings = (bob: unknown = "write", mode = "enforce") => ({
  auth: { mode },
  access: {
    alice: { who: { sub: "alice" }, mcp: { files: "write" } },
    bob: { who: { sub: "bob" }, mcp: { files: bob } },
  },
  mcp: {
    servers: { files: { url: `${holder.url}/mcp`, tools: { look: "read", write: "write" }, prompts: ["hint"] } },
  },
});
const grant = (bob?: unknown, mode?: string) =>
  reload(stack.configFile, withAuth(settings(bob, mode), stack.signer), stack.waybills);

async function begin(sub: string, request, claims = {}) {
  const client = openStream(stack.envoy.url, {
    ...request,
    headers: await stack.signer.bearer(PATH, { sub, ...claims }),
  });
  const upstream = await until("the request", () => holder.held.get(client.id) ?? client.ending);
  expect(client.ending, client.body).toBeUndefined();
  return { client, response: upstream.response };
}

/** A session in which these calls are running. Each has the claims in its place, or else the first. */
async function running(sub: string, calls = [WRITE], ...claims: object[]) {
  const { client, response } = await begin(sub, { path: PATH, verb: "GET" });
  response.writeHead(200, EVENTS).write(`event: endpoint\ndata: /mcp/messages?sessionId=${client.id}\n\n`);
  const path = await until("the address", () => /data: (\S+)\n\n/.exec(client.body)?.[1]);
  for (const [index, body] of calls.entries()) {
    const post = await begin(sub, { path, body }, claims[index] ?? claims[0]);
    post.response.writeHead(202).end();
    await until("the call's request to end", () => post.client.ending);
  }
  /** The server sends the result. Gives what the client then has last: that, or the reason for an error. */
  return async (result = RESULT) => {
    const { length } = client.body;
    const hasResult = () => client.body.includes(result.slice(0, 1000), length);
    response.write(result);
    await until("the result or the end", () => client.ending ?? hasResult());
    return hasResult() ? "result" : lastEventOf(client).error.data.reason;
  };
}

beforeAll(async () => {
  holder = await startHolder();
  stack = await startAccessStack({ config: () => settings(), replicas: 2 });
});

afterEach(() => {
  for (const { response } of holder.held.values()) response.destroy();
});

test("a block on a tool keeps a running call's result from its caller, and ends no later session", async () => {
  const [alice, bob] = [await running("alice"), await running("bob")];
  await blocksOf(stack.configFile).during(["--caller", "bob", "--name", "files/write"], async () => {
    expect([await alice(), await bob()]).toEqual(["result", "blocked"]);
  });
  await blocksOf(stack.configFile).during(["--caller", "bob", "--name", "files/look"], async () => {
    const later = await running("bob");
    await grant();
    expect(await later()).toBe("result");
  });
});

test.each([
  ["token", { jti: "stolen" }, ["--token", "stolen"]],
  ["actor", { act: { sub: "agent" } }, ["--caller", "agent", "--name", "files/write"]],
])("a block on the %s of a call keeps its result from a stream that has another token", async (_, claims, flags) => {
  const [other, blocked] = [await running("bob"), await running("bob", [WRITE], claims)];
  await blocksOf(stack.configFile).during(flags, async () => {
    expect([await other(), await blocked()]).toEqual(["result", "blocked"]);
  });
});

test.each([
  ["its progress", notice("the secret")],
  ["the start of a large result", RESULT.replace("the secret", "x".repeat(200_000)).slice(0, -100)],
])("a block on the token of a call keeps %s from a stream that has another token", async (_, sent) => {
  // A large event is held to its end where lists are filtered, and so is a stream's first result.
  await grant("write", "observe");
  const [other, blocked] = [await running("bob"), await running("bob", [WRITE], { jti: "stolen" })];
  for (const send of [other, blocked]) await send(event({ jsonrpc: "2.0", id: 0, result: {} }));
  await blocksOf(stack.configFile).during(["--token", "stolen"], async () => {
    expect([await other(sent), await blocked(sent)]).toEqual(["result", "blocked"]);
  });
});

test("a block on the token of a call holds whatever the call's id is", async () => {
  await grant("write");
  const [own, stolen] = [{ jti: "own" }, { jti: "stolen" }];
  const sessions = [
    await running("bob", [WRITE, WRITE], own),
    await running("bob", [rpc("ping"), WRITE], own, stolen),
    await running("bob", [WRITE, rpc("ping")], stolen, own),
    await running("bob", [WRITE.replace('"id":1', `"id":1.${"0".repeat(300)}`)], stolen),
  ];
  for (const send of sessions.slice(0, 3)) await send(event({ jsonrpc: "2.0", id: 1, result: {} }));
  await blocksOf(stack.configFile).during(["--token", "stolen"], async () => {
    expect(await Promise.all(sessions.map((send) => send()))).toEqual(["result", "blocked", "blocked", "blocked"]);
  });
});

test.each([
  ["loses the tool", "write", "read", "access_denied"],
  ["loses another tool", "write", { access: "write", except: ["look"] }, "result"],
  ["loses a prompt", "write", { access: "write", except: ["hint"] }, "result"],
  ["loses a method", "write", { access: "write", except: ["resources/read"] }, "result"],
  ["gets tighter conditions", under("/home"), under("/home/bob/keys"), "access_denied"],
  ["gets looser conditions", under("/home/bob"), under("/home"), "result"],
  ["gains a tool", ["write"], "write", "result"],
  ["keeps what he has", "write", "write", "result"],
])("a caller who %s", async (_, before, after, ending) => {
  await grant(before);
  const [alice, bob] = [await running("alice"), await running("bob")];
  await grant(after);
  expect([await alice(), await bob()]).toEqual(["result", ending]);
});

test("a call that has its result ends no session, unless another with its id is still running", async () => {
  await grant("write");
  const [done, twins] = [await running("bob"), await running("bob", [WRITE, WRITE])];
  expect([await done(), await twins()]).toEqual(["result", "result"]);
  await grant("read");
  expect([await done(), await twins()]).toEqual(["result", "access_denied"]);
});

test.each([
  ["a tool that stays granted", toolCall("look")],
  ["a ping", rpc("ping")],
  ["a notification", rpc("notifications/initialized")],
  ["a ping whose id is too long to be read", rpc("ping").replace('"id":1', `"id":1.${"0".repeat(300)}`)],
])("the answer to %s does not hide a running call with the same id", async (_, other) => {
  await grant("write");
  const bob = await running("bob", [WRITE, other]);
  expect(await bob()).toBe("result");
  await grant("read");
  expect(await bob()).toBe("access_denied");
});

test("with no store, any loss ends the session", async () => {
  const stored = stack;
  const gate = { sealKey: { env: "SEAL_KEY" } };
  const unstored = (bob?) => ({ ...settings(bob), gate, store: "none" });
  stack = await startAccessStack({ config: () => unstored(), env: { SEAL_KEY: "k".repeat(32) } });
  onTestFinished(async () => {
    await stack.stop();
    stack = stored;
  });
  const [alice, bob] = [await running("alice"), await running("bob")];
  const narrower = unstored({ access: "write", except: ["look"] });
  await reload(stack.configFile, withAuth(narrower, stack.signer), stack.waybills);
  expect([await alice(), await bob()]).toEqual(["result", "access_denied"]);
});

test("an outage ends no quiet session for an earlier block on someone else, or for one that runs out", async () => {
  const [usual, postgres] = [stack, await startPostgres()];
  const store = await postgres.database();
  stack = await startAccessStack({ config: () => ({ ...settings(), store }) });
  onTestFinished(async () => {
    await stack.stop();
    stack = usual;
  });
  const [alice, bob] = [await running("alice"), await running("bob", [WRITE], { jti: "stolen" })];
  await blocksOf(stack.configFile).json("block", "--token", "stolen");
  await blocksOf(stack.configFile).json("block", "--caller", "eve", "--for", "15s");
  await setTimeout(11_000);
  await postgres.stop();
  await until("the block to run out", async () => (await metricsOf(stack.waybill)).waybill_gate_blocks === 1);
  expect([await alice(notice("news")), await bob(notice("news"))]).toEqual(["result", "store_unavailable"]);
});

test("under observe a lost grant ends no session, until the mode is enforce", async () => {
  await grant("write", "observe");
  const [first, second] = [await running("bob"), await running("bob")];
  await grant("read", "observe");
  expect(await first()).toBe("result");
  await grant("read");
  expect(await second()).toBe("access_denied");
});
