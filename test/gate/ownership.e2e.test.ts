// Two callers and an agent on the official SDK, on each store.
import { randomUUID } from "node:crypto";
import { ListTasksRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fetchWith } from "../harness/clients.js";
import { scratchPath } from "../harness/processes.js";
import { agentCard, startWeatherAgent } from "../harness/weather-agent.js";
import { type Gate, startGate } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { startPostgres } from "../support/postgres.js";
import { OPERATIONS, question } from "../support/task-operations.js";

const AGENT = "/a2a/weather";
const postgres = await startPostgres();
afterAll(postgres.stop);

describe.each([
  ["SQLite", async () => scratchPath("waybill.db")],
  ["PostgreSQL", postgres.database],
])("on %s", (_, store) => {
  let gate: Gate;
  let reached = 0;

  beforeAll(async () => {
    const { url, server } = await startWeatherAgent();
    server.on("request", () => reached++);
    gate = await startGate({ store: await store(), a2a: { agents: { weather: { url } } } });
    return gate.stop;
  });

  async function clientOf(who, binding = "JSONRPC", version = "1.0") {
    const options = { fetchImpl: fetchWith(await gate.bearer(who)), legacyCompat: { enabled: true } };
    const card = agentCard("weather", "", gate.envoy.url + AGENT);
    card.supportedInterfaces = card.supportedInterfaces.filter(
      (each) => each.protocolBinding === binding && each.protocolVersion === version,
    );
    return new ClientFactory({
      transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
    }).createFromAgentCard(card);
  }

  test.each([
    ["JSONRPC", "1.0"],
    ["JSONRPC", "0.3"],
    ["HTTP+JSON", "1.0"],
    ["HTTP+JSON", "0.3"],
  ])("over %s %s each caller can use its own task, and not the other's", async (binding, version) => {
    const [owner, stranger] = [await clientOf("owner", binding, version), await clientOf("stranger", binding, version)];
    const { id, contextId } = await owner.sendMessage(question());

    const before = reached;
    const refer = (client, task) => client.sendMessage(question({ referenceTaskIds: [task] }));
    // v0.3's proto has no field for references.
    const hasReferences = binding === "JSONRPC" || version === "1.0";
    for (const [name, operation] of Object.entries({ ...OPERATIONS, ...(hasReferences && { refer }) })) {
      const [foreign, unknown] = await Promise.all(
        [id, randomUUID()].map((task) => operation(stranger, task).catch((error) => error)),
      );
      // The SDK gives an error in a v0.3 stream no class of its own.
      const isInOldStream = ["subscribe", "stream"].includes(name) && binding === "JSONRPC" && version === "0.3";
      expect([name, isInOldStream ? foreign.message : foreign.name, foreign.message]).toEqual([
        name,
        expect.stringContaining(isInOldStream ? "-32001" : "TaskNotFound"),
        unknown.message,
      ]);
    }
    await expect(stranger.sendMessage(question({ contextId }))).rejects.toThrow(/not yours/);
    expect(reached).toBe(before);

    for (const operation of [refer, ...Object.values(OPERATIONS)]) await operation(owner, id);
    expect((await owner.getTask({ id })).status.state).toBe(TaskState.TASK_STATE_CANCELED);
    const { value: first } = await owner.sendMessageStream(question({ contextId })).next();
    expect((await owner.getTask({ id: first.payload.value.id })).contextId).toBe(contextId);
  });

  test.each(["JSONRPC", "HTTP+JSON"])("over %s ListTasks pages through the caller's tasks alone", async (binding) => {
    const [mine, theirs] = [await clientOf(`mine ${binding}`, binding), await clientOf("theirs", binding)];
    const [own, foreign] = [[], []];
    for (const [client, ids] of [
      [mine, own],
      [theirs, foreign],
      [theirs, foreign],
      [theirs, foreign],
      [mine, own],
      [theirs, foreign],
    ]) {
      ids.unshift((await client.sendMessage(question())).id);
    }
    const list = (client, pageToken) => client.listTasks(ListTasksRequest.fromJSON({ pageSize: 2, pageToken }));
    const pages = [await list(mine, "")];
    while (pages.at(-1).nextPageToken) pages.push(await list(mine, pages.at(-1).nextPageToken));

    expect(pages.flatMap(({ tasks }) => tasks.map(({ id }) => id)).sort()).toEqual(own.sort());
    expect([pages[0].totalSize, pages.at(-1).totalSize]).toEqual([pages[0].tasks.length, 2]);
    expect(pages.length).toBeGreaterThan(2);
    const decoded = pages.flatMap(({ nextPageToken }) =>
      nextPageToken.split(".").map((part) => Buffer.from(part, "base64").toString()),
    );
    for (const id of foreign) expect(JSON.stringify([pages, decoded])).not.toContain(id);
    await expect(list(theirs, pages[0].nextPageToken)).rejects.toThrow(/page token/);
  });

  test("the log says how a call ended, and marks a repeated message", async () => {
    const message = { kind: "message", messageId: "m1", role: "user", parts: [{ kind: "text", text: "in Oslo" }] };
    const stream = (who) => gate.as(who, { path: AGENT, body: rpc("message/stream", { message }) });
    const { log, body } = await stream("owner");
    expect(log).toMatchObject({ a2a_task_state: "TASK_STATE_COMPLETED", a2a_events: 3 });
    expect(body).toContain(`"taskId":"${log.a2a_task_id}","contextId":"${log.a2a_context_id}"`);
    const duplicates = [log, (await stream("owner")).log, (await stream("stranger")).log].map(
      (line) => line.a2a_duplicate === true,
    );
    expect(duplicates).toEqual([false, true, false]);
  });
});
