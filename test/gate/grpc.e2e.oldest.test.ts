// Ownership over gRPC under `auth`: with the official SDK at both ends, and with an agent that sends chosen bytes.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { connect, createServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { ListTasksRequest, TaskState } from "@a2a-js/sdk";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { a2aClient } from "../harness/clients.js";
import { serve } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { CARD } from "../support/cards.js";
import { waybill } from "../support/cli.js";
import { startGrpcAgent } from "../support/discovery-stack.js";
import { compressedFrame, field, frame, grpcClient, SERVICES, taskFields } from "../support/grpc.js";
import { OPERATIONS, question } from "../support/task-operations.js";

const AUDIENCE = "agents";
const GRPC = { "content-type": "application/grpc" };
const puppet = { requests: [], answer: (_stream): unknown => undefined };
let stack: AccessStack;

beforeAll(async () => {
  const play = async (stream, headers) => {
    stream.on("error", () => {});
    puppet.requests.push({ headers, body: await buffer(stream.iterator({ destroyOnReturn: false })) });
    puppet.answer(stream);
  };
  const startPuppet = () => serve(createServer().on("stream", play).unref());
  const [weather, grpcUrl, openUrl] = await Promise.all([startGrpcAgent(), startPuppet(), startPuppet()]);
  stack = await startAccessStack({
    config: ({ url }) => ({
      auth: { audience: AUDIENCE },
      gate: { audit: true },
      discovery: {},
      a2a: {
        agents: {
          weather: { ...weather, host: "localhost" },
          puppet: { url, grpcUrl, host: "puppet.example" },
          open: { url: openUrl, host: "open.example", ownership: "off" },
        },
      },
    }),
  });
});
afterAll(() => stack.stop());

const tokenOf = (sub) => stack.signer.token({ sub, aud: AUDIENCE });
const bearer = async (who) => ({ authorization: `Bearer ${await tokenOf(who)}` });

describe("with the official SDK", () => {
  const clientOf = async (who, version = "1.0", headers = {}) =>
    grpcClient(`localhost:${new URL(stack.envoy.url).port}`, version, { ...(await bearer(who)), ...headers });

  test("the card keeps gRPC", async () => {
    await vi.waitFor(async () => {
      const reply = await fetch(`${stack.envoy.url}/a2a/weather${CARD}`, { headers: { "a2a-version": "1.0" } });
      expect((await reply.json()).supportedInterfaces).toContainEqual(
        expect.objectContaining({ protocolBinding: "GRPC", url: "localhost:443" }),
      );
    }, 10_000);
  });

  test.each(["1.0", "0.3"])("in v%s each caller can use its own task, and not the other's", async (version) => {
    const [owner, stranger] = [await clientOf("owner", version), await clientOf("stranger", version)];
    const { id, contextId } = await owner.sendMessage(question());
    const refer = (client, task) => client.sendMessage(question({ referenceTaskIds: [task] }));
    // v0.3's proto has no field for references.
    const operations = { ...(version === "1.0" && { refer }), ...OPERATIONS };
    for (const [name, operation] of Object.entries(operations)) {
      for (const task of [id, randomUUID()]) {
        const error = await operation(stranger, task).catch((error) => error);
        expect([name, error.name, error.message]).toEqual([
          name,
          "TaskNotFoundError",
          "task_not_found: Task not found",
        ]);
      }
    }
    await expect(stranger.sendMessage(question({ contextId }))).rejects.toThrow(/foreign_context/);

    for (const operation of Object.values(operations)) await operation(owner, id);
    expect((await OPERATIONS.get(owner, id)).status.state).toBe(TaskState.TASK_STATE_CANCELED);
    const { value: first } = await owner.sendMessageStream(question({ contextId })).next();
    expect((await OPERATIONS.get(owner, first.payload.value.id)).contextId).toBe(contextId);
  });

  test("a task is its owner's over every binding", async () => {
    const overJson = async (who) => a2aClient(`${stack.envoy.url}/a2a/weather`, await tokenOf(who));
    const clientsOf = (who) => Promise.all([overJson(who), clientOf(who), clientOf(who, "0.3")]);
    const [own, others] = [await clientsOf("owner"), await clientsOf("stranger")];
    for (const starter of own) {
      const { id } = await starter.sendMessage(question());
      for (const client of own) expect(await OPERATIONS.get(client, id)).toMatchObject({ id });
      for (const client of others) await expect(OPERATIONS.get(client, id)).rejects.toThrow(/Task not found/);
    }
  });

  test("a block ends its caller's stream", async () => {
    const client = await clientOf("blocked");
    const { id } = await client.sendMessage(question());
    const stream = client.resubscribeTask({ id, tenant: "" });
    await stream.next();
    const ending = stream.next().catch((error) => error);
    await waybill(["block", "--caller", "blocked", "--reason", "leak", "--config", stack.configFile]);
    expect(await ending).toBeInstanceOf(Error);
    await stack.envoy.line({ a2a_task_id: id, a2a_method: "SubscribeToTask", reason: "blocked" });
  });

  test("ListTasks pages through the caller's tasks alone", async () => {
    const [mine, theirs] = [await clientOf("mine"), await clientOf("theirs")];
    const own = [];
    for (const client of [mine, theirs, theirs, theirs, mine, theirs]) {
      const { id } = await client.sendMessage(question());
      if (client === mine) own.push(id);
    }
    const list = (client, pageToken) => client.listTasks(ListTasksRequest.fromJSON({ pageSize: 2, pageToken }));
    const pages = [await list(mine, "")];
    while (pages.at(-1).nextPageToken) pages.push(await list(mine, pages.at(-1).nextPageToken));

    expect(pages.flatMap(({ tasks }) => tasks.map(({ id }) => id)).sort()).toEqual(own.sort());
    expect(pages.map(({ pageSize }) => pageSize)).toEqual(pages.map(({ tasks }) => tasks.length));
    expect(pages.at(-1).totalSize).toBe(2);
    await expect(list(theirs, pages[0].nextPageToken)).rejects.toThrow(/page token/);
  });

  test("the log and the trail say how a call ended, and mark a repeated message", async () => {
    const client = await clientOf("owner", "1.0", { baggage: "incident=grpc" });
    const message = question({ parts: [{ text: "in Oslo" }] });
    const logged = [];
    for (const _ of [1, 2]) {
      let id: string;
      for await (const { payload } of client.sendMessageStream(message)) id ??= payload.value.id;
      logged.push(await stack.envoy.line({ a2a_task_id: id }));
    }
    const ended = { a2a_task_state: "TASK_STATE_COMPLETED", a2a_events: 3 };
    expect(logged).toMatchObject([ended, { ...ended, a2a_duplicate: true }]);
    // The agent refuses this one itself.
    await expect(OPERATIONS.cancel(client, logged[0].a2a_task_id)).rejects.toThrow(/cancel/i);

    await vi.waitFor(async () => {
      const { stdout } = await waybill(["audit", "--json", "--incident", "grpc", "--config", stack.configFile]);
      const endings = JSON.parse(stdout).filter(({ event }) => event === "outcome");
      expect(endings.map(({ outcome }) => outcome)).toEqual([ended.a2a_task_state, ended.a2a_task_state, "error"]);
    }, 20_000);
  });
});

describe("byte by byte", () => {
  const client = new EventEmitter();

  /** The agent sends each chunk by itself, and then the trailers. If `isLate`, the client has the headers first. */
  function answerWith(chunks, { headers = {}, trailers = { "grpc-status": "0" } as object, isLate = false } = {}) {
    puppet.answer = async (stream) => {
      if (chunks.length === 0) return stream.respond({ ":status": 200, ...GRPC, ...trailers }, { endStream: true });
      stream.respond({ ":status": 200, ...GRPC, ...headers }, { waitForTrailers: true });
      stream.on("wantTrailers", () => stream.sendTrailers(trailers));
      if (isLate) await once(client, "response");
      for (const chunk of chunks) await new Promise((resolve) => stream.write(chunk, resolve));
      stream.end();
    };
  }

  /** `status` is undefined if the response was reset. `arrived` is what the agent got, if anything. */
  async function call(who, method, body, headers = {}) {
    puppet.requests.length = 0;
    const head = { ":method": "POST", ":path": `${SERVICES["1.0"]}/${method}`, ":authority": "puppet.example" };
    const fields = { ...head, ...GRPC, ...(await bearer(who)), ...headers };
    const session = connect(stack.envoy.url);
    const stream = session.request(fields).end(body);
    stream.on("response", () => client.emit("response"));
    const [got, chunks] = [{}, []];
    for (const event of ["response", "trailers"]) stream.on(event, (each) => Object.assign(got, each));
    await once(
      stream.on("data", (chunk) => chunks.push(chunk)),
      "close",
    ).catch(() => {});
    session.destroy();
    const [status, text] = [got["grpc-status"], got["grpc-message"]];
    return { status, text, headers: got, body: Buffer.concat(chunks), arrived: puppet.requests[0] };
  }

  const SEND = frame(field(2, field(4, 1)));
  const event = (id, ...more) => field(1, taskFields(id), ...more);
  async function start(who) {
    const id = randomUUID();
    answerWith([frame(event(id))]);
    expect((await call(who, "SendMessage", SEND)).status).toBe("0");
    return id;
  }
  const outcomeOf = async (id) => (await stack.envoy.line({ a2a_task_id: id, a2a_method: "CancelTask" })).grpc_status;

  test.each(["application/grpc+json", "application/grpc-web", "application/grpc-web-text", "application/grpc;json"])(
    "%s does not reach the agent",
    async (type) => {
      const get = frame(field(2, await start("me")));
      const { text, body, arrived } = await call("me", "GetTask", get, { "content-type": type });
      expect([text ?? String(body), arrived]).toEqual([expect.stringContaining("uncheckable"), undefined]);
    },
  );

  test("nor does a second message, or a byte after the first", async () => {
    const get = frame(field(2, await start("me")));
    for (const more of [get, Buffer.of(0)]) {
      expect(await call("me", "GetTask", Buffer.concat([get, more]))).toMatchObject({
        status: "3",
        arrived: undefined,
      });
    }
  });

  test("compressed messages are checked, and pass as they are", async () => {
    const [id, headers] = [await start("me"), { "grpc-encoding": "gzip" }];
    const [request, reply] = [field(2, id), taskFields(id)].map((each) => compressedFrame(gzipSync(each)));
    answerWith([reply], { headers });
    expect(await call("me", "GetTask", request, headers)).toMatchObject({ body: reply, arrived: { body: request } });
    expect(await call("you", "GetTask", request, headers)).toMatchObject({ status: "5", arrived: undefined });
  });

  test("the agent is offered only the encodings that the gate reads", async () => {
    answerWith([]);
    const { arrived } = await call("me", "SendMessage", SEND, { "grpc-accept-encoding": "zstd, gzip" });
    expect(arrived.headers["grpc-accept-encoding"]).toBe("identity,gzip");
  });

  test("a large reply passes whole, and its task has an owner", async () => {
    const id = randomUUID();
    const reply = frame(event(id, field(4, Buffer.alloc(20_000_000, "a"))));
    answerWith([reply]);
    const { status, body } = await call("me", "SendMessage", SEND);
    expect([status, body.equals(reply)]).toEqual(["0", true]);
    answerWith([frame(taskFields(id))]);
    expect((await call("me", "GetTask", frame(field(2, id)))).status).toBe("0");
  });

  test("a reply with another's task is withheld, unless ownership is off", async () => {
    const reply = frame(event(await start("you")));
    answerWith([reply.subarray(0, 3), reply.subarray(3, 20), reply.subarray(20)]);
    const { status, text, body } = await call("me", "SendMessage", SEND);
    expect([status, text, body.length]).toEqual(["13", expect.stringMatching(/^reply_withheld: /), 0]);
    await stack.envoy.line({ a2a_method: "SendMessage", reason: "reply_withheld" });
    expect(await call("me", "SendMessage", SEND, { ":authority": "open.example" })).toMatchObject({ body: reply });
  });

  test("a client that has the headers learns why the rest is withheld, and none of the agent's status", async () => {
    const trailers = { "grpc-status": "9", "grpc-message": "yours", "grpc-status-details-bin": "AAAA" };
    answerWith([frame(event(await start("you"))), frame(event(randomUUID()))], { trailers, isLate: true });
    const { status, text, headers, body } = await call("me", "SendMessage", SEND);
    expect([status, text, body.length]).toEqual(["13", expect.stringMatching(/^reply_withheld: /), 0]);
    expect(headers).not.toHaveProperty("grpc-status-details-bin");
  });

  test("a stream that turns to another's task ends there, though the agent keeps it open", async () => {
    const [mine, yours] = [frame(event(randomUUID())), frame(event(await start("you")))];
    puppet.answer = (stream) => {
      stream.respond({ ":status": 200, ...GRPC });
      stream.write(mine, () => stream.write(yours));
    };
    const { status, body } = await call("me", "SendStreamingMessage", SEND);
    expect([status === "0", body]).toEqual([false, mine.subarray(0, body.length)]);
  });

  test.each([
    ["after a message", (id) => [frame(taskFields(id))]],
    ["alone", () => []],
  ])("a status other than OK %s is an error", async (_, chunks) => {
    const [id, incident] = [await start("me"), randomUUID()];
    answerWith(chunks(id), { trailers: { "grpc-status": "9", "grpc-message": "too late" } });
    const reply = await call("me", "CancelTask", frame(field(2, id)), { baggage: `incident=${incident}` });
    expect([reply.status, reply.text, await outcomeOf(id)]).toEqual(["9", "too late", "FailedPrecondition"]);
    await vi.waitFor(async () => {
      const { stdout } = await waybill(["audit", "--json", "--incident", incident, "--config", stack.configFile]);
      expect(JSON.parse(stdout).at(-1)).toMatchObject({ event: "outcome", outcome: "error" });
    }, 20_000);
  });

  test.each([
    ["after a page", [frame()]],
    ["alone", []],
  ])("an error %s does not quote the agent's page token", async (_, chunks) => {
    answerWith([frame(field(2, "their task"))]);
    const [sealed] = /ey[\w.-]+/.exec(String((await call("me", "ListTasks", frame())).body));
    const trailers = { "grpc-status": "3", "grpc-message": "no their task", "grpc-status-details-bin": "AAAA" };
    answerWith(chunks, { trailers });
    const { status, text, headers, arrived } = await call("me", "ListTasks", frame(field(5, sealed)));
    expect(String(arrived.body)).toMatch(/their task$/);
    expect([status, text]).toEqual(["3", expect.stringContaining("no page for this token")]);
    expect(headers).not.toHaveProperty("grpc-status-details-bin");
  });
});
