import { describe, expect, test } from "vitest";
import { audit } from "../../dist/gate/a2a/audit.js";
import { namedTask, outcome } from "../../dist/gate/a2a/outcome.js";
import { ownership } from "../../dist/gate/a2a/ownership.js";
import { A2aReader } from "../../dist/gate/a2a/reader.js";
import { taskList } from "../../dist/gate/a2a/task-list.js";
import { auditStops, listedName } from "../../dist/gate/common-steps.js";
import { rpc } from "../support/http.js";
import { gateWith } from "./calls.js";

const agents = { weather: {}, old: { ownership: "observe" } };
const { begin, rows, registry } = await gateWith({ gate: { audit: true }, a2a: { agents } }, A2aReader);

const calling = (method, params, more = {}) => ({ path: "/a2a/weather", body: rpc(method, params), ...more });
const sending = (more?) => calling("SendMessage", { message: {} }, more);
const result = (value) => JSON.stringify({ jsonrpc: "2.0", id: 1, result: value });
const task = (id) => ({ id, contextId: `context of ${id}`, status: { state: "working" } });

await (await begin([ownership], "me", sending())).answer(result({ task: task("mine") }));
await (await begin([ownership], "you", sending())).answer(result({ task: task("yours") }));

test("listedName refuses the name other, and auditStops records a refusal", async () => {
  const steps = [({ call }) => listedName(call), ({ call }) => auditStops(call)];
  expect((await begin(steps, "me", sending())).verdict).toBe("change");
  const { runner, decision } = await begin(
    steps,
    "me",
    sending({ path: "/a2a/new", headers: { baggage: "incident=1" } }),
  );
  await runner.stopped(decision);
  expect(await rows("1")).toEqual([["refused", "unlisted"]]);
});

test("namedTask notes the ids of a request, unless they are in doubt", async () => {
  const notesOf = async (params) => (await begin([namedTask], "me", calling("GetTask", params))).call.notes;
  expect([await notesOf({ id: "t" }), await notesOf({ id: "t", taskId: "u" })]).toEqual([{ a2a_task_id: "t" }, {}]);
});

describe("ownership", () => {
  test.each([
    ["me", { id: "mine" }, "change"],
    ["me", { id: "yours" }, "task_not_found"],
    ["me", {}, "invalid_request"],
    [undefined, { id: "mine" }, "no_caller"],
  ])("%s asks for %j: %s", async (who, params, verdict) => {
    expect((await begin([ownership], who, calling("GetTask", params))).verdict).toBe(verdict);
  });

  test("withholds another's task, and stays until it has seen an answer", async () => {
    const { runner, answer } = await begin([ownership], "me", sending());
    expect([await answer(result({ task: task("yours") })), runner.mayLeave(true)]).toEqual(["reply_withheld", false]);
  });

  test("under observe, notes what it would refuse", async () => {
    const { verdict, call } = await begin([ownership], "me", calling("GetTask", { id: "x" }, { path: "/a2a/old" }));
    expect([verdict, call.notes]).toEqual(["change", { would_refuse: "task_not_found" }]);
  });
});

test("taskList keeps the caller's tasks, and seals the page token for that caller", async () => {
  const list = (who, pageToken?) => begin([taskList], who, calling("ListTasks", { pageToken }));
  const page = await (await list("me")).answer(result({ tasks: [task("yours"), task("mine")], nextPageToken: "next" }));
  const { tasks, nextPageToken } = JSON.parse(page).result;
  expect(tasks).toEqual([task("mine")]);
  expect(String((await list("me", nextPageToken)).decision.body)).toBe(rpc("ListTasks", { pageToken: "next" }));
  expect((await list("you", nextPageToken)).verdict).toBe("invalid_request");
});

test("outcome notes and counts the last state", async () => {
  const { call, answer } = await begin([outcome], "me", calling("SubscribeToTask", { id: "t" }));
  const events = [task("t"), { statusUpdate: { taskId: "t", status: { state: "completed" } } }];
  await answer(events.map((event) => `data: ${result(event)}\n\n`).join(""));
  expect(call.notes).toMatchObject({ a2a_task_id: "t", a2a_task_state: "TASK_STATE_COMPLETED", a2a_events: 2 });
  expect(await registry.metrics()).toContain('method="SubscribeToTask",outcome="TASK_STATE_COMPLETED"} 1');
});

test("audit writes a row before a send, one for each new state, and one after", async () => {
  const { answer } = await begin([outcome, audit], "me", sending({ headers: { baggage: "incident=2" } }));
  expect(await rows("2")).toEqual([["handoff", undefined]]);
  await answer(`data: ${result({ task: task("audited") })}\n\n`.repeat(2));
  expect((await rows("2")).slice(1)).toEqual([
    ["task_state", "TASK_STATE_WORKING"],
    ["outcome", "TASK_STATE_WORKING"],
  ]);
});
