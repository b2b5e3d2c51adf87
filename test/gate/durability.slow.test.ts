// Crashes, races, outages and restarts, on PostgreSQL.

import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, expect, test } from "vitest";
import { freeAddress, ROOT, scratchFile, startWaybill, until } from "../harness/processes.js";
import { AGENT, ARGUMENTS, approvalIn, approvalSettings, DONE, steps } from "../support/approvals.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc, send, toolCall } from "../support/http.js";
import { query, startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { openSession, SESSION_NOT_FOUND } from "../support/sessions.js";
import { endpointsAt, metricsOf } from "../support/stack.js";

const WEATHER = "/a2a/weather";
const [puppet, postgres] = [await startPuppet(), await startPostgres()];
let gate: Gate;
afterEach(() => gate.stop());
afterAll(postgres.stop);

const who = (name) => ({ sub: name, tenant: name });
const result = (value) => JSON.stringify({ jsonrpc: "2.0", id: 1, result: value });
const taskReply = (id) => result({ task: { id, status: { state: 1 } } });
const sending = (message = {}) => ({ path: WEATHER, body: rpc("SendMessage", { message }) });
const getting = (id) => ({ path: WEATHER, body: rpc("GetTask", { id }) });
const isOwn = async (caller, id) => (await gate.as(caller, getting(id))).log.response_code_details === "via_upstream";

async function start(options = {}, more = {}) {
  puppet.requests.length = 0;
  // A send's task is named after its message.
  puppet.answer = ({ body }, response) => {
    const id = JSON.parse(body).params.message?.messageId;
    response.end(id ? taskReply(id) : result({ content: [] }));
  };
  const agents = { weather: { url: `${puppet.url}/a2a` } };
  gate = await startGate(
    { ...approvalSettings(puppet.url), store: await postgres.database(), a2a: { agents }, ...more },
    options,
  );
}

/** A dead gate's call counts as running until its lease ends, which on a busy machine is before the next gate is up. */
const whileLeased = (answer) => (answer === "approval_lost" ? "approval_running" : answer);

/** Runs `attempt` once for each query that it makes, and kills the gate after that query. `check` sees the next gate. */
async function crashAtEachStep(prepare, attempt, check, more = {}) {
  const listen = await freeAddress();
  const endpoints = endpointsAt(`http://${listen}`);
  await start(
    {
      patch: ({ clusters }) =>
        Object.assign(clusters.find(({ name }) => name === "waybill.gate").load_assignment, { endpoints }),
    },
    more,
  );
  const config = scratchFile("victim.yaml", JSON.stringify({ ...gate.config, gate: { ...gate.config.gate, listen } }));
  const launch = (step) =>
    startWaybill(["--config", config], { NODE_OPTIONS: `--import=${ROOT}test/support/crash.mjs`, CRASH_AFTER: step });
  let victim = await launch(1);
  for (let step = 1; ; step++) {
    const state = await prepare(step);
    victim.child.kill("SIGUSR2");
    await victim.line({ msg: "armed" });
    const reply = await attempt(state).catch(() => ({ body: "" }));
    await victim.stop();
    victim = await launch(step + 1);
    if (await check(state, reply)) return victim.stop().then(() => step);
  }
}

test("after kill -9 at any step, an id that a client was given is still its own", async () => {
  const crashes = await crashAtEachStep(
    (step) => `task${step}`,
    (id) => gate.as(who("me"), sending({ messageId: id, contextId: id })),
    async (id, { body }) => {
      if (body.includes(id)) expect([await isOwn(who("me"), id), await isOwn(who("you"), id)]).toEqual([true, false]);
      return body.includes(id);
    },
  );
  expect(crashes).toBeGreaterThan(4);
}, 600_000);

test("after kill -9 at any step, an approval runs at most once, and never without its audit row", async () => {
  const told = new Set();
  await crashAtEachStep(
    (step) =>
      steps(gate)
        .approved({ arguments: { step } })
        .then((id) => ({ id, change: { values: { step } } })),
    ({ id, change }) => steps(gate).redeem(id, change),
    async ({ id, change }, { body }) => {
      const runs = () => puppet.requests.filter(({ headers }) => headers["idempotency-key"] === id).length;
      const spent = await query(
        gate.config.store,
        "select 1 from audit where approval_id = $1 and event = 'approval_spent'",
        [id],
      );
      expect(runs()).toBeLessThanOrEqual(spent.length);
      const ranBefore = runs();
      const { log } = await steps(gate).redeem(id, change);
      expect(runs()).toBe(spent.length === 0 ? 1 : ranBefore);
      told.add(whileLeased(log.response_code_details));
      if (!body.includes('"content"')) return false;
      // Nobody renews the lease of a call whose gate has died.
      const [{ id: orphan, arguments: values }] = await query(
        gate.config.store,
        "select * from approvals where running_until is not null",
      );
      await until(
        "the loss",
        async () => (await steps(gate).redeem(orphan, { values: JSON.parse(values) })).log.reason === "approval_lost",
      );
      return true;
    },
  );
  expect(told).toEqual(new Set(["via_upstream", "approval_running", "approval_replayed"]));
}, 600_000);

const ASKING_BY_CALL = { approvals: { askOnCall: true, maxPending: 100 } };
const expiredSession = () => openSession(puppet, (request) => gate.as(AGENT, request), "/mcp/control-plane");
/** Runs nothing for a call of the expired session. */
const withSessions = (request, response) =>
  (request.headers["mcp-session-id"] ? SESSION_NOT_FOUND : DONE)(request, response);
const runsOf = (values) =>
  puppet.requests.filter(({ headers, body }) => !headers["mcp-session-id"] && body.includes(JSON.stringify(values)))
    .length;
const requestsFor = (values) =>
  query(gate.config.store, "select * from approvals where arguments = $1", [JSON.stringify(values)]);

test("after kill -9 at any step of asking by call, being given back and running, there is one request and at most one run", async () => {
  const ends = new Set();
  const crashes = await crashAtEachStep(
    (step) => ({ step }),
    async (values) => {
      puppet.answer = withSessions;
      const { redeem, decide } = steps(gate);
      await decide(approvalIn(await redeem(undefined, { values })).approvalId, "approve");
      await redeem(undefined, { values, headers: await expiredSession() });
      return redeem(undefined, { values });
    },
    async (values, { body }) => {
      const { redeem, decide } = steps(gate);
      const { json } = await redeem(undefined, { values });
      const [request, ...others] = await requestsFor(values);
      if (request.status === "pending") await decide(request.id, "approve");
      await Promise.all([redeem(undefined, { values }), redeem(undefined, { values })]);
      const rows = (await gate.audit("--approval", request.id)).map(({ event }) => event);
      const count = (event) => rows.filter((each) => each === event).length;
      expect([others, count("approval_requested"), count("approval_spent") - count("approval_returned")]).toEqual([
        [],
        1,
        1,
      ]);
      expect(runsOf(values)).toBeLessThanOrEqual(1);
      ends.add(whileLeased(json.result.content[0].text.replace(/[:.].*/, "")));
      return body.includes("Done.");
    },
    ASKING_BY_CALL,
  );
  expect(crashes).toBeGreaterThan(20);
  expect(ends).toEqual(new Set(["approval_pending", "approval_running", "Done", "approval_replayed"]));
}, 600_000);

test("over two replicas, racing calls ask once and run at most once, and the approval is given back at most once", async () => {
  await start({ replicas: 2 }, ASKING_BY_CALL);
  puppet.answer = withSessions;
  const { redeem, decide } = steps(gate);
  for (let round = 0; round < 10; round++) {
    const values = { round };
    const race = (count, headers = {}) =>
      Promise.all(Array.from({ length: count }, () => redeem(undefined, { values, headers })));
    const ids = new Set((await race(10)).map((reply) => approvalIn(reply).approvalId));
    const [id] = ids;
    await decide(id, "approve");
    const [isRevoked, isCrowded] = [round % 2 === 1, round >= 5];
    const session = await expiredSession();
    await Promise.all([race(isCrowded ? 10 : 1, session), isRevoked && decide(id, "revoke")]);
    await race(10, isCrowded ? await expiredSession() : {});
    await race(5);
    const returns = (await gate.audit("--approval", id)).filter(({ event }) => event === "approval_returned");
    expect([ids.size, (await requestsFor(values)).length]).toEqual([1, 1]);
    // A second expired session uses the approval up.
    expect(runsOf(values)).toBe(isRevoked || isCrowded ? 0 : 1);
    expect(isRevoked ? [0, 1] : [1]).toContain(returns.length);
  }
});

test("somebody is told of a call whose gate has died", async () => {
  const receiver = await startReceiver();
  await start({}, { approvals: { notify: [receiver.destination] } });
  const approvalId = await steps(gate).approved();
  const lapsed = "update approvals set status = 'spent', spent_at = $1, running_until = $1";
  await query(gate.config.store, lapsed, [Date.now() - 60_000]);
  await receiver.next("approval.ran", { approvalId, outcome: "lost" });
});

test("two replicas agree under races", async () => {
  await start({ replicas: 2 });
  const callers = Array.from({ length: 10 }, (_, n) => who(`caller${n}`));
  const race = (message) => Promise.all(callers.map((caller) => gate.as(caller, sending(message)).catch(() => ({}))));
  for (const round of [1, 2, 3]) {
    const given = (await race({ messageId: `task${round}` })).map(({ json }) => json?.result !== undefined);
    expect(given.filter(Boolean)).toHaveLength(1);
    expect(await Promise.all(callers.map((caller) => isOwn(caller, `task${round}`)))).toEqual(given);
    expect((await race({ contextId: `context${round}` })).filter(({ status }) => status === 200)).toHaveLength(1);
  }

  puppet.requests.length = 0;
  const id = await steps(gate).approved();
  const replies = await Promise.all(Array.from({ length: 50 }, () => steps(gate).redeem(id)));
  const others = replies
    .map(({ log }) => log.response_code_details)
    .filter((details) => !/^approval_(running|replayed)$/.test(details));
  expect([puppet.requests.length, others]).toEqual([1, ["via_upstream"]]);
  expect((await gate.audit("--approval", id)).filter(({ event }) => event === "approval_spent")).toHaveLength(1);
  for (const replica of gate.waybills)
    expect(JSON.stringify(await metricsOf(replica))).toContain("waybill_gate_outcomes_total");
});

async function openStream(caller) {
  let backend;
  puppet.answer = (_, response) => {
    backend = response.writeHead(200, { "content-type": "text/event-stream" });
    backend.write(": open\n");
  };
  const outgoing = httpRequest(gate.envoy.url + WEATHER, { method: "POST", headers: await gate.bearer(caller) });
  const [incoming] = await once(outgoing.end(rpc("SendStreamingMessage", { message: {} })), "response");
  return { backend, incoming };
}

test("with the store down the gate answers 503, the label stage goes on, and both recover", async () => {
  await start();
  await gate.as(who("me"), sending({ messageId: "t" }));
  const [id, { answer }] = [await steps(gate).approved(), puppet];
  const { backend, incoming } = await openStream(who("me"));
  puppet.answer = answer;
  await postgres.stop();
  try {
    backend.end(`data: ${taskReply("unrecorded")}\n\n`);
    expect(await text(incoming)).toMatch(/^: open\nevent: error\n(?!.*unrecorded).*store_unavailable/);
    puppet.requests.length = 0;
    const write = { path: "/mcp/control-plane", body: toolCall("rollback_deploy", { ...ARGUMENTS, approvalId: id }) };
    for (const request of [getting("t"), sending(), write, { ...write, body: toolCall("restart_deploy") }]) {
      expect(await gate.as(AGENT, request)).toMatchObject({ status: 503, log: { reason: "store_unavailable" } });
    }
    expect([(await steps(gate).ask()).status, puppet.requests]).toEqual([503, []]);
    expect((await gate.as(AGENT, { path: WEATHER, body: "[]" })).log.reason).toBe("batch");
    expect((await gate.as(AGENT, { ...write, body: toolCall("get_deploy") })).status).toBe(200);
    const late = await startWaybill(["--config", gate.configFile]);
    expect((await fetch(`${late.admin}/readyz`)).status).toBe(503);
    await late.stop();
  } finally {
    await postgres.start();
  }
  expect([await isOwn(who("me"), "t"), (await steps(gate).redeem(id)).log.mcp_outcome]).toEqual([true, "ok"]);
});

test("a store that hangs gives a 503 too, and its connections are not used again", async () => {
  await start();
  const id = await steps(gate).approved();
  const lock = query(gate.config.store, "select pg_advisory_lock(hashtext($1)), pg_sleep(60)", [`waybill ${id}`]).catch(
    () => {},
  );
  await until(
    "the lock",
    async () => (await query(gate.config.store, "select 1 from pg_locks where locktype = 'advisory'")).length > 0,
  );
  expect((await steps(gate).redeem(id)).status).toBe(503);
  await query(gate.config.store, "select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
  await lock;
  expect([(await steps(gate).redeem(id)).log.mcp_outcome, puppet.requests.length]).toEqual(["ok", 1]);
});

test.each([
  ["cuts a stream that outlasts the timeout, which a block could not reach later", who("me"), {}, false],
  ["leaves a stream to Envoy where nothing could ever cut it", undefined, { store: "none" }, true],
])("SIGTERM %s", async (_, caller, more, goesOn) => {
  const plain = "store" in more && { approvals: undefined, mcp: undefined };
  await start({}, { shutdown: { delay: "0s", timeout: "1s" }, ...plain, ...more });
  const { incoming, backend } = await openStream(caller);
  const events = [`data: ${taskReply("t")}\n\n`, `data: ${result({ statusUpdate: { taskId: "t" } })}\n\n`];
  const received = text(incoming).catch(() => "cut");
  backend.write(events[0]);

  gate.waybill.child.kill("SIGTERM");
  expect(await gate.waybill.exited).toEqual([0, null]);
  backend.end(events[1]);
  expect(await received).toBe(goesOn ? `: open\n${events.join("")}` : "cut");
  expect((await send(gate.envoy.url, getting("t"))).status).toBe(503);
});
