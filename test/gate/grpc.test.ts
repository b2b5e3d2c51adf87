// How the A2A steps read gRPC: requests that a backend could read otherwise, and replies at any split.
import { deflateSync, gzipSync } from "node:zlib";
import { SendMessageRequest } from "@a2a-js/sdk";
import { LegacyA2AService } from "@a2a-js/sdk/compat/v0_3/server/grpc";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Frame } from "../../dist/a2a/grpc/frame.js";
import { rpcOf } from "../../dist/a2a/grpc/shapes.js";
import { RequestIds } from "../../dist/a2a/request-ids.js";
import { outcome } from "../../dist/gate/a2a/outcome.js";
import { ownership } from "../../dist/gate/a2a/ownership.js";
import { A2aReader } from "../../dist/gate/a2a/reader.js";
import { taskList } from "../../dist/gate/a2a/task-list.js";
import { Reply } from "../../dist/gate/reply/reply.js";
import { cuts, splitAt } from "../support/chunks.js";
import { compressedFrame, field, frame, SERVICES, taskFields } from "../support/grpc.js";
import { gateWith } from "./calls.js";

const MAX_BYTES = 1024 * 1024;
const agents = { weather: {}, open: { ownership: "off" }, watched: { ownership: "observe" } };
const settings = { gate: {}, maxBodyBytes: MAX_BYTES, maxHeldBytes: 4 * MAX_BYTES, a2a: { agents } };
const { begin, services } = await gateWith(settings, A2aReader);

/** `rpc` is a method, after "0.3 " for that version. */
async function calling(rpc, body, { who = "me", agent = "weather", encoding = undefined } = {}) {
  const [method, version = "1.0"] = rpc.split(" ").reverse();
  const headers = { "content-type": "application/grpc", ...(encoding && { "grpc-encoding": encoding }) };
  const path = `/a2a/${agent}${SERVICES[version]}/${method}`;
  const begun = await begin([ownership, taskList, outcome], who, { path, headers, body });

  /** Gives what the client gets, and why the rest is withheld. */
  async function answer(chunks, encoding?) {
    const head = new Map([[":status", "200"], ...(encoding ? [["grpc-encoding", encoding]] : [])]);
    const reply = new Reply(begun.call, head, begun.runner.beginReply(200));
    const passed = [];
    let decision: unknown;
    for (const chunk of chunks) {
      decision = await reply.pass(chunk, false);
      if (decision?.failure) break;
      passed.push(decision?.body ?? chunk);
    }
    const { failure } = decision?.failure ? decision : ((await reply.endInTrailers(new Map())) ?? {});
    reply.close();
    return { body: Buffer.concat(passed), reason: failure?.reason };
  }
  return { ...begun, answer };
}

const send = (...message) => frame(field(2, ...message));
const sending = (options?) => calling("SendStreamingMessage", send(field(4, 1)), options);
const event = (id, ...more) => field(1, taskFields(id), ...more);
await (await sending()).answer([frame(event("mine"))]);
await (await sending({ who: "you" })).answer([frame(event("yours"))]);

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const [MINE, YOURS] = [field(2, "mine"), field(2, "yours")];

describe("a request", () => {
  test.each([
    [
      "an unknown field of each type",
      "GetTask",
      frame(MINE, field(90, "x"), field(91, -1), bytes([0x7d], "four")),
      "change",
    ],
    ["a length with needless bytes", "GetTask", frame(bytes([0x12, 0x84, 0x80, 0], "mine")), "change"],
    ["no id", "GetTask", frame(), "invalid_request"],
    ["two ids", "GetTask", frame(MINE, YOURS), "ambiguous_body"],
    [
      "two messages to merge",
      "SendMessage",
      frame(field(2, field(3, "yours")), field(2, field(4, 1))),
      "ambiguous_body",
    ],
    ["a reference", "SendMessage", send(field(8, "mine"), field(8, "yours")), "task_not_found"],
    ["a reference in v0.3", "0.3 SendMessage", frame(field(1, field(8, "yours"))), "task_not_found"],
    ["101 references", "SendMessage", send(...Array(101).fill(field(8, "mine"))), "too_large"],
    ["a webhook for a task", "SendMessage", frame(field(3, field(2, field(3, "yours")))), "task_not_found"],
    ["a list of a context", "ListTasks", frame(field(2, "context of yours")), "foreign_context"],
    ["a list of a context in v0.3", "0.3 ListTasks", frame(field(1, "context of yours")), "foreign_context"],
    ["an id as a number", "GetTask", frame(MINE, field(2, 5)), "invalid_request"],
    ["an id inside a number", "GetTask", frame(MINE, field(3, YOURS)), "invalid_request"],
    ["a number of six bytes", "GetTask", frame(MINE, bytes([0x18, 128, 128, 128, 128, 128, 0])), "invalid_request"],
    ["a tag of over 32 bits", "GetTask", frame(bytes([0x92, 128, 128, 128, 16, 4], "mine")), "invalid_request"],
    ["a group", "GetTask", frame(MINE, bytes([0x7b], YOURS, [0x7c])), "invalid_request"],
    ["a field that is cut off", "GetTask", frame(MINE, YOURS.subarray(0, 4)), "invalid_request"],
    ["a part that ends early", "SendMessage", send(field(5, bytes([0], field(3, "yours")))), "invalid_request"],
    [
      "a part that runs over",
      "SendMessage",
      send(field(5, bytes([10, 2])), field(7, field(3, "x"))),
      "invalid_request",
    ],
    ["a context that is no UTF-8", "SendMessage", send(field(2, bytes([0xff]))), "invalid_request"],
    ["a context with a byte order mark", "SendMessage", send(field(2, "\ufeffcontext of yours")), "invalid_request"],
    ["a long id", "GetTask", frame(field(2, "x".repeat(70_000))), "too_large"],
    ["a bare id in v0.3", "0.3 GetTask", frame(field(1, "mine")), "change"],
    ["a name that goes on", "0.3 CancelTask", frame(field(1, "tasks/mine/yours")), "ambiguous_body"],
    [
      "a config's name for a task",
      "0.3 CancelTask",
      frame(field(1, "tasks/mine/pushNotificationConfigs/yours")),
      "ambiguous_body",
    ],
    [
      "a config of another task",
      "0.3 CreateTaskPushNotificationConfig",
      frame(field(1, "tasks/mine"), field(3, field(1, "tasks/yours/pushNotificationConfigs/c"))),
      "ambiguous_body",
    ],
    [
      "the release candidate's task id",
      "0.3 DeleteTaskPushNotificationConfig",
      frame(field(1, "mine"), field(3, "yours")),
      "ambiguous_body",
    ],
  ])("with %s", async (_, rpc, body, verdict) => {
    expect((await calling(rpc, body)).verdict).toBe(verdict);
  });

  test.each([
    ["gzip", "gzip", [gzipSync(MINE)], "change"],
    ["deflate", "deflate", [deflateSync(MINE)], "change"],
    ["deflate, about another's task", "deflate", [deflateSync(YOURS)], "task_not_found"],
    ["no named encoding", undefined, [gzipSync(MINE)], "unsupported_encoding"],
    ["snappy", "snappy", [MINE], "unsupported_encoding"],
    ["gzip that is deflate", "gzip", [deflateSync(MINE)], "invalid_request"],
    ["gzip that is cut off", "gzip", [gzipSync(MINE).subarray(0, -1)], "invalid_request"],
    ["gzip of no bytes", "gzip", [], "invalid_request"],
    ["two gzip streams", "gzip", [gzipSync(MINE.subarray(0, 4)), gzipSync(MINE.subarray(4))], "invalid_request"],
    ["two deflate streams", "deflate", [deflateSync(MINE), deflateSync(YOURS)], "invalid_request"],
    ["deflate and a long tail", "deflate", [deflateSync(MINE), Buffer.alloc(600_000)], "invalid_request"],
    ["gzip that grows too far", "gzip", [gzipSync(bytes(MINE, field(9, Buffer.alloc(MAX_BYTES))))], "too_large"],
  ])("in %s", async (_, encoding, parts, verdict) => {
    expect((await calling("GetTask", compressedFrame(...parts), { encoding })).verdict).toBe(verdict);
  });

  test("under observe, is noted and passes", async () => {
    const { verdict, call } = await calling("GetTask", frame(MINE, YOURS), { agent: "watched" });
    expect([verdict, call.notes]).toEqual(["change", { would_refuse: "ambiguous_body" }]);
  });

  const metadata = { list: [1.5, null, true, { deep: "x" }] };
  const parts = [{ text: "a", metadata }, { data: metadata }, { url: "u", filename: "f" }];
  const message = { messageId: "m", contextId: "c", referenceTaskIds: ["r"], role: 1, parts, metadata };
  const configuration = { historyLength: 3, taskPushNotificationConfig: { url: "u", authentication: { scheme: "s" } } };
  const object = field(1, field(1, "key"), field(2, field(6, field(1, field(3, "x")))));
  const oldParts = [field(1, "a"), field(2, field(1, "u")), field(3, field(1, object))].map((part) => field(5, part));

  test.each([
    [
      "1.0",
      A2AService,
      "message",
      A2AService.sendMessage.requestSerialize(SendMessageRequest.fromJSON({ message, configuration, metadata })),
    ],
    [
      "0.3",
      LegacyA2AService,
      "request",
      bytes(field(1, field(1, "m"), ...oldParts, field(2, "c"), field(6, object)), field(3, object)),
    ],
  ])(
    "in v%s, however it is damaged, is refused or has the ids that the official server reads",
    async (version, service, key, sound) => {
      const { request } = rpcOf(
        { a2a_binding: "grpc", a2a_method: "SendMessage", a2a_version: version },
        "application/grpc",
      );
      const hidden = fc.constantFrom(
        ...[[], [0], [12]].flatMap((end) => [2, 3, 8].map((id) => bytes(end, field(id, "x")))),
      );
      const edit = fc.tuple(fc.nat(sound.length - 1), fc.oneof(hidden, fc.uint8Array({ minLength: 1, maxLength: 1 })));
      let passed = 0;
      const agrees = fc.asyncProperty(fc.array(edit, { maxLength: 2 }), async (edits) => {
        const damaged = Buffer.from(sound);
        for (const [offset, patch] of edits) Buffer.from(patch).copy(damaged, offset);
        const ids = new RequestIds("SendMessage");
        if (await ids.readFrame(frame(damaged), new Frame(request, undefined, 0)))
          return void expect(edits).not.toEqual([]);
        const read = await (async () => service.sendMessage.requestDeserialize(damaged)[key])().catch(() => undefined);
        if (!read) return;
        passed++;
        expect(ids.tasks).toEqual(
          expect.arrayContaining([read.taskId, ...(read.referenceTaskIds ?? [])].filter(Boolean)),
        );
        expect([ids.get("context") ?? "", ids.get("message") ?? ""]).toEqual([read.contextId, read.messageId]);
      });
      await fc.assert(agrees, { numRuns: 3000 });
      expect(passed).toBeGreaterThan(500);
    },
  );
});

describe("a reply", () => {
  const packers = { gzip: gzipSync, deflate: deflateSync };
  const encodings = fc.constantFrom(undefined, "gzip", "deflate");
  const pack = (encoding, message) => (encoding ? compressedFrame(packers[encoding](message)) : frame(message));
  const inChunks = (all, size) =>
    Array.from({ length: Math.ceil(all.length / size) }, (_, at) => all.subarray(at * size, (at + 1) * size));

  test("passes byte for byte at any split, and is read whether or not it is held", async () => {
    const events = [
      event("mine"),
      field(4, field(1, "mine"), field(3, "artifact")),
      Buffer.of(),
      field(3, taskFields("mine", 3)),
    ];
    const property = fc.asyncProperty(
      cuts,
      encodings,
      fc.constantFrom("weather", "open"),
      async (at, encoding, agent) => {
        const whole = bytes(...events.map((each) => pack(encoding, each)));
        const { call, answer } = await sending({ agent });
        expect(await answer(splitAt(whole, at), encoding)).toEqual({ body: whole });
        expect(call.notes).toMatchObject({
          a2a_task_id: "mine",
          a2a_task_state: "TASK_STATE_COMPLETED",
          a2a_events: 4,
        });
      },
    );
    await fc.assert(property);
  });

  test("gives away no byte of a message about another's task, at any split", async () => {
    const foreign = fc.constantFrom(
      event("yours"),
      field(2, field(3, "yours")),
      field(2, field(2, "context of yours")),
      field(3, field(1, "yours")),
      field(4, field(1, "yours")),
      event("mine", field(1, "yours")),
      bytes(event("mine"), event("yours")),
      bytes(event("mine"), field(3, field(1, "yours"))),
    );
    const property = fc.asyncProperty(cuts, encodings, foreign, async (at, encoding, message) => {
      const own = frame(event("mine"));
      const { body, reason } = await (await sending()).answer(
        splitAt(bytes(own, pack(encoding, message)), at),
        encoding,
      );
      expect([reason, body]).toEqual(["reply_withheld", own.subarray(0, body.length)]);
    });
    await fc.assert(property);
  });

  test.each([
    ["is JSON", Buffer.from('{"task":{"id":"yours"}}')],
    ["is JSON in a frame", frame(Buffer.from('{"task":{"id":"yours"}}'))],
    ["is cut off", frame(event("yours")).subarray(0, -1)],
    ["is compressed in no named way", compressedFrame(gzipSync(event("mine")))],
  ])("that %s is withheld, and passes where ownership is off", async (_, reply) => {
    expect(await (await sending()).answer([reply])).toEqual({ body: Buffer.of(), reason: "reply_withheld" });
    expect(await (await sending({ agent: "open" })).answer([reply])).toEqual({ body: reply });
  });

  test("of any size passes once its ids are known, and is held up to a bound until then", async () => {
    const artifact = field(4, Buffer.alloc(3 * MAX_BYTES));
    const answer = async (message) => (await sending()).answer(inChunks(frame(message), 16_384));
    const [first, last] = [await answer(event("mine", artifact)), await answer(field(1, artifact, taskFields("mine")))];
    expect([first.reason, first.body.equals(frame(event("mine", artifact)))]).toEqual([undefined, true]);
    expect([last.reason, last.body.length]).toEqual(["reply_withheld", 0]);
    // A client takes the last id, so it must not get the end.
    expect((await answer(event("mine", artifact, field(1, "yours")))).reason).toBe("reply_withheld");
    expect(services.budget.held).toBe(0);
  });

  test.each([
    ["ListTasks", 5, [field(3, 1), field(4, 1)], undefined],
    ["0.3 ListTasks", 4, [field(3, 1), field(4, 1)], "gzip"],
  ])(
    "to %s keeps the caller's tasks whole, drops the page's unknown fields, and seals its token",
    async (rpc, tokenField, sizes, encoding) => {
      const [mine, unknown] = [event("mine", field(99, "kept")), field(77, "yours")];
      const page = bytes(
        event("yours"),
        mine,
        unknown,
        event("mine", field(1, "yours")),
        field(1),
        field(2, "next"),
        field(3, 4),
        field(4, 40),
      );
      const { body } = await (await calling(rpc, frame())).answer(inChunks(pack(encoding, page), 7), encoding);
      const [sealed] = /ey[\w.-]+/.exec(body.toString("latin1"));
      expect(body).toEqual(frame(mine, field(2, sealed), ...sizes));

      const next = pack(encoding, bytes(field(tokenField, sealed), unknown));
      expect((await calling(rpc, next, { encoding })).decision.body).toEqual(
        frame(field(tokenField, sealed), unknown, field(tokenField, "next")),
      );
      expect((await calling(rpc, next, { encoding, who: "you" })).verdict).toBe("invalid_request");
    },
  );
});
