// Every place where a message can name an MCP task, with a real store and no Envoy.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../dist/config/load.js";
import { accessRules } from "../../dist/gate/access.js";
import { conditions } from "../../dist/gate/mcp/conditions.js";
import { outcome } from "../../dist/gate/mcp/outcome.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { taskSteps } from "../../dist/gate/mcp/tasks/steps.js";
import { StepRunner } from "../../dist/gate/step-runner.js";
import { StoreError } from "../../dist/store/engine.js";
import { rpc } from "../support/http.js";
import { GATEWAY } from "../support/tokens.js";
import { gateWith, ISSUER } from "./calls.js";

const RELATED = "io.modelcontextprotocol/related-task";
const mcp = {
  methods: ["acme/ticket", "tasks/delete"],
  servers: {
    hr: { url: "http://hr/mcp", tools: ["payroll", "look"] },
    trial: { url: "http://trial/mcp", mode: "observe" },
  },
};
const rule = (sub, hr) => ({ who: { sub }, mcp: { hr } });
const JUDGED = { payroll: { team: { in: ["mine"] } } };
const auth = { publicUrl: GATEWAY, auth: { issuer: ISSUER, jwks: `${ISSUER}/jwks` } };
const access = {
  alice: rule("alice", ["payroll"]),
  bob: rule("bob", "write"),
  carol: rule("carol", { tools: ["look", JUDGED], methods: ["tasks/update", "tasks/delete"] }),
  erin: rule("erin", { access: "read", tools: ["look"], except: ["tasks/get"] }),
};

/** `session` stands for one that the sessions step has found to be the caller's. */
const stepsIn = (session) => (call) => {
  const reader = new McpReader(call);
  reader.session.key = session;
  const { requests, replies } = taskSteps(reader);
  return new StepRunner(reader, [accessRules(call), conditions(reader), requests, outcome(reader), replies]);
};

const result = (value, id: unknown = 1) => JSON.stringify({ jsonrpc: "2.0", id, result: value });
const message = (method, params, id?) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const event = (json) => `event: message\ndata: ${json}\n\n`;
const related = (taskId) => ({ _meta: { [RELATED]: { taskId } } });
const asTask = (name, id = 1) => rpc("tools/call", { name, arguments: { team: "mine" }, task: {} }, id);

async function callersOf(settings) {
  const gate = await gateWith({ mcp, ...settings }, McpReader);
  const post = (who, body, session?, path = "/mcp/hr") => gate.begin(stepsIn(session), who, { path, body });
  return {
    gate,
    post,
    verdict: async (who, body) => (await post(who, body)).verdict,
    stream: (who, session?) => gate.begin(stepsIn(session), who, { path: "/mcp/hr", verb: "GET" }),
    async begin(who, tool, taskId = randomUUID()) {
      await (await post(who, asTask(tool))).answer(result({ task: { taskId } }));
      return taskId;
    },
  };
}

const { gate, post, verdict, stream, begin } = await callersOf({ ...auth, access });
const hers = await begin("alice", "payroll");
const his = await begin("bob", "look");
const judged = await begin("carol", "payroll");
const reaches = async (who, taskId) => (await verdict(who, rpc("tasks/get", { taskId }))) === "change";

describe("a request", () => {
  const NAMING = {
    "tasks/result": (id) => rpc("tasks/result", { taskId: id }),
    "an extension's tasks/delete": (id) => rpc("tasks/delete", { taskId: id }),
    "a second spelling": (id) => rpc("tasks/get", { taskId: his, task_id: id }),
    "related-task on a call": (id) => rpc("tools/call", { name: "look", ...related(id) }),
    "related-task on a ping": (id) => rpc("ping", related(id)),
    "related-task on one's own task": (id) => rpc("tasks/get", { taskId: his, ...related(id) }),
    "related-task under meta": (id) => rpc("ping", { meta: related(id)._meta }),
    "related-task in a first _meta": (id) => rpc("ping", related(id)).replace(/}}$/, ',"_meta":{}}}'),
    "related-task in escapes": (id) =>
      rpc("ping", related(id)).replace("_meta", "_M\\u0065ta").replace("/rel", "\\/rel"),
    "subscriptions/listen": (id) => rpc("subscriptions/listen", { notifications: { taskIds: [his, id] } }),
  };

  test.each(Object.entries(NAMING))("with %s names only the caller's task", async (_, body) => {
    const [own, foreign, unknown] = await Promise.all([his, hers, "unknown"].map((id) => post("bob", body(id))));
    expect([own.verdict, foreign.verdict, own.runner.readsBody]).toEqual(["change", "task_not_found", true]);
    expect(foreign.decision).toEqual(unknown.decision);
    expect(JSON.parse(foreign.decision.json).error).toEqual({ code: -32602, message: "Task not found" });
  });

  test.each([
    [rpc("tasks/delete", { taskId: hers }).replace(/}}$/, `,"taskId":"${his}"}}`), "ambiguous_body"],
    [rpc("ping", related(hers)).replace(/}}$/, `,"_meta":${JSON.stringify(related(his)._meta)}}}`), "ambiguous_body"],
    [rpc("tasks/get", { taskId: [his] }), "task_not_found"],
    [rpc("tasks/get", [hers]), "invalid_request"],
    [rpc("subscriptions/listen", { notifications: { taskIds: Array(1001).fill(his) } }), "too_large"],
    [rpc("acme/ticket", { taskId: "JOB-7" }), "change"],
    [rpc("acme/ticket", { taskId: hers }), "task_not_found"],
  ])("%# gets its verdict", async (body, expected) => {
    expect(await verdict("bob", body)).toBe(expected);
  });

  test.each([
    ["a status", (id) => message("notifications/tasks/status", { taskId: id })],
    ["progress", (id) => message("notifications/progress", related(id))],
    ["a response", (id) => result(related(id))],
  ])("%s may be about the client's own task, and about another's it is taken and dropped", async (_, body) => {
    expect(await verdict("bob", body("run by the client"))).toBe("change");
    expect((await post("bob", body(hers))).decision).toMatchObject({ failure: { httpStatus: 202 }, json: "" });
  });

  test("that concerns no task leaves its body with Envoy", async () => {
    const { runner } = await post("bob", rpc("tools/call", { name: "look", arguments: { taskId: hers }, _meta: {} }));
    expect(runner.readsBody).toBe(false);
  });

  test("is read unless the label stage vouches for it, which an older one does not", async () => {
    const unvouched = (call) => stepsIn(undefined)({ ...call, labels: { ...call.labels, mcp_task: undefined } });
    const verdictOf = async (who, body) => (await gate.begin(unvouched, who, { path: "/mcp/hr", body })).verdict;
    expect([
      await verdictOf("bob", rpc("tools/call", { name: "look", ...related(hers) })),
      await verdictOf("carol", result({ action: "accept", ...related(judged) })),
      await verdictOf("bob", rpc("tools/call", { name: "look" })),
    ]).toEqual(["task_not_found", "uncheckable", "change"]);
  });

  test("to listen to a task takes tasks/get", async () => {
    const taskIds = [await begin("erin", "look")];
    expect(await verdict("erin", rpc("subscriptions/listen", { notifications: { taskIds } }))).toBe("access_denied");
  });

  test("that the label stage only observed is no way around", async () => {
    const { post } = await callersOf(auth);
    const cancel = rpc("tasks/cancel", { taskId: "unknown" });
    const verdicts = [`[${cancel}]`, cancel.replace("{", '{"method":"ping",')].map(
      async (body) => (await post("bob", body, undefined, "/mcp/trial")).verdict,
    );
    expect(await Promise.all(verdicts)).toEqual(["uncheckable", "task_not_found"]);
  });
});

describe("a task that began under conditions", () => {
  test.each([
    rpc("tasks/update", { taskId: judged, inputResponses: {} }),
    rpc("tasks/get", { taskId: judged, inputResponses: {} }),
    rpc("tasks/delete", { taskId: judged }),
    rpc("tools/call", { name: "look", ...related(judged) }),
    result({ action: "accept", ...related(judged) }),
  ])("takes no input by message %#", async (body) => {
    expect([await verdict("carol", body), await reaches("carol", judged)]).toEqual(["uncheckable", true]);
  });

  test("asks the client nothing", async () => {
    const question = event(message("elicitation/create", related(judged), 0));
    const waiting = await post("carol", rpc("tasks/result", { taskId: judged }));
    expect(await waiting.answer(question)).toBe("uncheckable");
    expect(await (await stream("carol")).answer(question)).not.toMatch("elicitation");
  });

  test("stays so if another tool names it again", async () => {
    await begin("carol", "look", judged);
    expect(await verdict("carol", rpc("tasks/update", { taskId: judged }))).toBe("uncheckable");
  });

  test("is withheld if the server gives it the id of one that takes input", async () => {
    const reply = result({ task: { taskId: await begin("carol", "look") } });
    expect(await (await post("carol", asTask("payroll"))).answer(reply)).toBe("reply_withheld");
  });

  test("stays so if its result comes in answer to another call with the same id", async () => {
    await post("carol", asTask("payroll", 7), "one");
    expect((await post("carol", asTask("look", 7), "one")).verdict).toBe("invalid_request");
    const plain = await post("carol", rpc("tools/call", { name: "look" }, 7), "one");
    await plain.answer(event(result({ task: { taskId: "swapped" } }, 7)));
    expect(await verdict("carol", rpc("tasks/update", { taskId: "swapped" }))).toBe("uncheckable");
    expect((await post("carol", asTask("look", 7), "one")).verdict).toBe("change");
  });
});

describe("a reply", () => {
  test.each([
    ["text", (taskId) => result({ content: [{ type: "text", text: result({ task: { taskId } }) }] })],
    ["structuredContent", (taskId) => result({ content: [], structuredContent: { task: { taskId }, taskId } })],
    ["keys beside the content", (taskId) => result({ task: { taskId }, taskId, content: [] })],
    ["a type beside the content", (taskId) => result({ resultType: "task", taskId, content: [] })],
    ["the answer to another request", (taskId) => event(result({ task: { taskId } }, 2))],
    ["a notification", (taskId) => event(message("notifications/tasks/status", { taskId }))],
  ])("makes no owner by %s", async (_, reply) => {
    const taskId = randomUUID();
    expect(await (await post("bob", asTask("look"))).answer(reply(taskId))).toBe(reply(taskId));
    expect(await reaches("bob", taskId)).toBe(false);
  });

  test("to tasks/result makes no owner", async () => {
    await (await post("bob", rpc("tasks/result", { taskId: his }))).answer(result({ task: { taskId: "echoed" } }));
    expect(await reaches("bob", "echoed")).toBe(false);
  });

  test("that begins another's task again is withheld", async () => {
    expect(await (await post("bob", asTask("look"))).answer(result({ task: { taskId: hers } }))).toBe("reply_withheld");
    expect([await reaches("bob", hers), await reaches("alice", hers)]).toEqual([false, true]);
  });

  test.each([1, 50_000])(
    "makes its owner in chunks of %i bytes, with the id before or after a large value",
    async (size) => {
      const pad = "x".repeat(size * 4);
      for (const task of [(taskId) => ({ pad, task: { taskId } }), (taskId) => ({ taskId, pad, resultType: "task" })]) {
        const taskId = randomUUID();
        const reply = event(result(task(taskId))).replaceAll("\n", "\r\n");
        expect(await (await post("bob", asTask("look"))).answer(reply, 200, size)).toBe(reply);
        expect(await reaches("bob", taskId)).toBe(true);
      }
    },
  );

  const large = "x".repeat(200_000);
  describe.each([
    ["a status", (id) => message("notifications/tasks/status", { statusMessage: "news", taskId: id })],
    ["a large result", (id) => message("notifications/tasks", { result: `news${large}`, taskId: id })],
    ["progress", (id) => message("notifications/progress", { message: "news", ...related(id) })],
  ])("with %s", (_, news) => {
    test.each([
      ["a GET", () => stream("bob")],
      ["subscriptions/listen", () => post("bob", rpc("subscriptions/listen", { notifications: { taskIds: [his] } }))],
    ])("on %s has only the caller's tasks, and goes on", async (_, open) => {
      const received = await (await open()).answer([hers, "unknown", his].map(news).map(event).join(""), 200, 16_000);
      expect(received).toBe(`${"event: message\n:\n\n".repeat(2)}${event(news(his))}`);
    });
  });

  test("with another's result is withheld", async () => {
    const reply = result({ content: [{ type: "text", text: "salaries" }], ...related(hers) });
    expect(await (await post("bob", rpc("ping"))).answer(reply)).toBe("reply_withheld");
  });

  test("with a request about the client's own task passes, whatever its id", async () => {
    const polling = event(message("tasks/get", { taskId: hers }, 0));
    expect(await (await stream("bob")).answer(polling)).toBe(polling);
  });

  test("with a list is filtered on any stream", async () => {
    const list = { tasks: [{ taskId: hers }, { taskId: his }, { taskId: "unknown" }, 7], total: 4, nextCursor: hers };
    for (const call of [await stream("bob"), await post("bob", rpc("ping"))]) {
      const received = await call.answer(event(result(list)));
      const page = JSON.parse(received.split("data: ")[1]).result;
      expect(page).toEqual({ tasks: [{ taskId: his }], nextCursor: expect.not.stringContaining(hers) });
    }
  });
});

describe("an extension's list that is called tasks", () => {
  const listOf = (...tasks) => event(result({ tasks, total: tasks.length }));
  const ticket = (session?) => post("bob", rpc("acme/ticket"), session);

  test("passes whole", async () => {
    const jobs = listOf({ taskId: "JOB-7" });
    expect(await (await ticket()).answer(jobs)).toBe(jobs);
    for (const chores of [listOf({ title: "Sweep" }, "Dust"), listOf()]) {
      expect(await (await ticket("one")).answer(chores)).toBe(chores);
      expect(await (await stream("bob")).answer(chores)).toBe(chores);
    }
  });

  test("is filtered in a session if it could be the answer to tasks/list", async () => {
    expect(await (await ticket("one")).answer(listOf({ taskId: hers }))).not.toMatch(hers);
    expect(await (await ticket("one")).answer(event(result({ tasks: [], nextCursor: hers })))).not.toMatch(hers);
  });
});

describe("while the store is down", async () => {
  const { gate, stream, begin } = await callersOf({ ...auth, access });
  const known = await begin("bob", "look");
  const status = (taskId) => event(message("notifications/tasks/status", { taskId }));
  gate.services.holdings.read = () => Promise.reject(new StoreError("down"));
  gate.services.monitor.failed = () => {};

  test("a stream loses only the news of tasks that this replica does not know", async () => {
    const received = await (await stream("bob")).answer(status("unknown") + status(known));
    expect(received).toBe(`event: message\n:\n\n${status(known)}`);
  });

  test.each([result({ taskId: "unknown" }, 5), '{"jsonrpc":"2.0","id":5,"error":{"code":-32603,"message":"unknown"}}'])(
    "HTTP+SSE outlasts answer %# that cannot be judged, whose call gets the error",
    async (answer) => {
      const [first, second] = (await (await stream("bob", "one")).answer(event(answer) + status(known))).split("\n\n");
      const error = { data: { reason: "store_unavailable" } };
      expect(JSON.parse(first.split("data: ")[1])).toMatchObject({ id: 5, error });
      expect(`${second}\n\n`).toBe(status(known));
    },
  );
});

describe("with no store", async () => {
  const { gate, post, verdict, stream } = await callersOf({ ...auth, access });
  Object.assign(gate.config, parseConfig(JSON.stringify({ mcp, ...auth, access, store: "none" }), "test.yaml"));
  Object.assign(gate.services, { store: undefined, holdings: undefined });
  const listen = (notifications) => rpc("subscriptions/listen", { notifications });

  test.each([
    ["alice", rpc("tasks/get", { taskId: "any" }), "access_denied"],
    ["alice", listen({ taskIds: ["any"] }), "access_denied"],
    ["alice", rpc("ping", related("any")), "access_denied"],
    ["alice", listen({ toolsListChanged: true }), "change"],
    ["bob", rpc("tasks/update", { taskId: "any" }), "change"],
    ["carol", rpc("tasks/update", { taskId: "any" }), "uncheckable"],
  ])("%s gets for %s: %s", async (who, body, expected) => {
    expect(await verdict(who, body)).toBe(expected);
  });

  test("only a caller who may read tasks hears of them", async () => {
    const news = event(message("notifications/tasks/status", { taskId: "any" }));
    expect(await (await stream("alice")).answer(news)).not.toMatch("any");
    expect(await (await stream("bob")).answer(news)).toBe(news);
    const begun = result({ task: { taskId: "any" } });
    expect(await (await post("alice", asTask("payroll"))).answer(begun)).toBe(begun);
  });
});

test("callers with no identity share the tasks that no other caller has begun", async () => {
  const { post, verdict, begin } = await callersOf({ gate: {} });
  const [open, owned] = [await begin(undefined, "look"), await begin("alice", "look")];
  const get = (taskId) => verdict(undefined, rpc("tasks/get", { taskId }));
  expect([await get(open), await get(owned)]).toEqual(["change", "task_not_found"]);
  const listed = await (await post(undefined, rpc("tasks/list"))).answer(
    result({ tasks: [{ taskId: open }, { taskId: owned }] }),
  );
  expect(listed).toBe(result({ tasks: [{ taskId: open }] }));
});
