// A GET with Last-Event-ID brings the rest of a call, so it takes that call's grant. Envoy sees only a GET.
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { CLOCK_SKEW_SECONDS } from "../../src/contract/tokens.js";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack, withAuth } from "../support/access-stack.js";
import { blocksOf } from "../support/blocks.js";
import { rpc, toolCall } from "../support/http.js";
import { EVENTS, event, lastEventOf, notice, openStream, reload, startHolder } from "../support/streams.js";

const PATH = "/mcp/files";
const WRITE = toolCall("write", { path: "/home/a" });
const under = (folder) => ({ write: { path: { under: folder } } });
const GRANT = { tools: ["look", under("/home")], prompts: ["plan"] };

describe.each(["a store", "no store"])("with %s", (kind) => {
  let holder: Awaited<ReturnType<typeof startHolder>>;
  let stack: AccessStack;
  let ids = 0;
  const withStore = kind === "a store" ? test : () => {};

  const settings = (files: object = GRANT) => ({
    ...(kind === "no store" && { store: "none" }),
    access: { bob: { who: { sub: "bob" }, mcp: { files } } },
    mcp: { servers: { files: { url: holder.url, tools: { look: "read", write: "write" }, prompts: ["plan"] } } },
  });
  const grant = (files?: object) => reload(stack.configFile, withAuth(settings(files), stack.signer), stack.waybills);

  /** Resolves when the gate has refused the request, or the client has an event with an id. */
  async function begin(request, claims = {}) {
    const bearer = await stack.signer.bearer(PATH, { sub: "bob", ...claims });
    const headers = { ...bearer, "mcp-protocol-version": "2025-11-25", ...request.headers };
    const client = openStream(stack.envoy.url, { path: PATH, ...request, headers });
    await until("the request", () => holder.held.get(client.id) ?? client.ending);
    const upstream = holder.held.get(client.id);
    upstream?.response.writeHead(200, EVENTS).write(notice("working", `e${++ids}`));
    await until("the first event", () => client.ending ?? client.body.endsWith("\n\n"));
    return Object.assign(client, { upstream, eventId: /^id: ?(.*)$/m.exec(client.body)?.[1] });
  }
  const resume = ({ eventId }, claims?) => begin({ verb: "GET", headers: { "last-event-id": eventId } }, claims);
  const ended = (call) => until("the end", () => call.ending && call.upstream.isClosed, 15_000);
  const expectRefused = (call, reason: string) =>
    expect([call.status, call.upstream, JSON.parse(call.body).error.data]).toEqual([403, undefined, { reason }]);

  async function expectAlive(call) {
    call.upstream.response.write(": alive\n\n");
    await until("the next event", () => call.ending ?? call.body.endsWith(": alive\n\n"));
    expect(call.ending).toBeUndefined();
  }

  beforeAll(async () => {
    holder = await startHolder();
    stack = await startAccessStack({ config: () => settings() });
    return stack.stop;
  });
  afterEach(async () => {
    for (const { response } of holder.held.values()) response.destroy();
    await grant();
  });

  test.each([
    ["a tool", { body: WRITE }],
    ["a prompt", { body: rpc("prompts/get", { name: "plan" }) }],
  ])("the loss of %s cuts the stream that resumes its call, and refuses the next", async (_, request) => {
    const [call, standing] = [await begin(request), await resume(await begin({ verb: "GET" }))];
    // The first stream stays open, so nothing shows that the call has been left.
    const resumed = await resume(await resume(call));
    await grant({ tools: ["look"] });
    await ended(resumed);
    expect(lastEventOf(resumed)).toMatchObject({
      name: "message",
      id: 1,
      error: { data: { reason: "access_denied" } },
    });
    expectRefused(await resume(call), "access_denied");
    await expectAlive(standing);
  });

  test("a call that its client has left is resumed under looser conditions, and not under tighter ones", async () => {
    const call = await begin({ body: WRITE });
    call.upstream.response.end();
    await grant({ tools: [under("/")] });
    await expectAlive(await resume(call));
    await grant({ tools: [under("/home/b")] });
    expectRefused(await resume(call), "access_denied");
  });

  withStore("a call that a block of its tool has cut stays cut when the block is lifted", async () => {
    const call = await begin({ body: WRITE });
    await blocksOf(stack.configFile).during(["--name", "files/write"], async () => {
      await ended(call);
      expect((await resume(call)).upstream).toBeUndefined();
    });
    expectRefused(await resume(call), "access_denied");
  });

  test.each([
    ["1", 1],
    ["1e999", null],
  ])("a stream that resumes call %s outlasts its token until it has brought the result", async (sent, echo) => {
    const call = await begin({ body: WRITE.replace('"id":1,', `"id":${sent},`) });
    const claims = { exp: Math.floor(Date.now() / 1000) - CLOCK_SKEW_SECONDS + 2 };
    // At the address of the earlier tests' streams, a GET is owed the news that its lists have changed.
    const fresh = { verb: "GET", path: `${PATH}/fresh` };
    const [resumed, standing] = await Promise.all([resume(call, claims), begin(fresh, claims)]);
    await ended(standing);
    await expectAlive(resumed);
    resumed.upstream.response.write(event({ jsonrpc: "2.0", id: echo, result: { content: [] } }, "last"));
    await ended(resumed);
    expect(resumed.body).toMatch(/"result".*token_expired/s);
  });
});
