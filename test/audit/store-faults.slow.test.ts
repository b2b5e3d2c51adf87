// The store fails in each way among audited writes, behind real Envoy. `waybill audit` says what it holds.
import { execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { scratchPath, startWaybill, until } from "../harness/processes.js";
import { AGENT, APPROVER, approvalSettings, steps } from "../support/approvals.js";
import { diceFor } from "../support/dice.js";
import { startGate, startPuppet } from "../support/gate.js";
import { rpc, send, toolCall } from "../support/http.js";
import { hold, query, startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { holdSqlite, querySqlite } from "../support/sqlite.js";

const postgres = await startPostgres();
const sites = [];
let hosts = 0;
afterAll(() => Promise.all(sites.map((site) => site.stop())).then(postgres.stop));

/** Each fault begins, and gives what ends it. */
const SQLITE = {
  name: "SQLite",
  locate: async () => scratchPath("waybill.db"),
  select: querySqlite,
  faults: {
    locked: ({ store }) => holdSqlite(store),
    full({ waybill }) {
      const limit = (bytes) => execFileSync("prlimit", ["--pid", String(waybill.child.pid), `--fsize=${bytes}:`]);
      limit(1);
      return () => limit("unlimited");
    },
    cut({ store }) {
      const files = ["", "-wal", "-shm"].map((suffix) => store + suffix);
      for (const file of files) renameSync(file, `${file}.away`);
      return () => files.map((file) => renameSync(`${file}.away`, file));
    },
  },
};

const POSTGRES = {
  name: "PostgreSQL",
  locate: () => postgres.database(),
  select: query,
  faults: {
    locked: ({ store }) => hold(store, "lock table audit"),
    async full({ store }) {
      // At the commit, when every statement has succeeded.
      await query(
        store,
        `create or replace function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
        create constraint trigger no_room after insert on audit initially deferred for each row execute function no_room()`,
      );
      return () => query(store, "drop trigger no_room on audit");
    },
    async cut({ store }) {
      const name = new URL(store).pathname.slice(1);
      const admin = (text) => query(store.replace(/\w+$/, "postgres"), text);
      await admin(`alter database ${name} allow_connections false`);
      await admin(`select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}'`);
      return () => admin(`alter database ${name} allow_connections true`);
    },
  },
};

const OPENINGS = ["call", "handoff", "approval_spent"];
const traceOf = ({ headers }) => headers.traceparent.split("-")[1];

/** Each write has a trace of its own, by which the backend's requests and the trail's rows are matched. */
async function startSite(engine, approvals = {}) {
  const puppet = await startPuppet();
  // A loopback address of its own, where nothing takes its ports while it is dead.
  const host = `127.${1 + ((process.pid >> 8) % 250)}.${process.pid % 256}.${++hosts}`;
  const [store, env] = [await engine.locate(), { WAYBILL_LISTEN: `${host}:19001` }];
  const settings = approvalSettings(puppet.url, { listen: `${host}:19002`, maxPending: 100, ...approvals });
  const gate = await startGate(
    {
      ...settings,
      store,
      gate: { ...settings.gate, listen: `${host}:19003` },
      a2a: { agents: { weather: { url: `${puppet.url}/a2a` } } },
    },
    { env },
  );
  const bearers = new Map([AGENT, APPROVER].map((who) => [who, gate.bearer(who)]));
  let traces = 0;

  /** Unlike `gate.as`, it waits for no log line, and a reply that is cut is no error. */
  async function as(who, request) {
    const traceparent = `00-${String(++traces).padStart(32, "0")}-${"1".repeat(16)}-01`;
    const headers = { ...(await bearers.get(who)), traceparent, ...request.headers };
    const reply = await send(gate.envoy.url, { ...request, headers }).catch(() => ({ status: 0, body: "" }));
    return { ...reply, json: await new Response(reply.body).json().catch(() => ({})) };
  }
  const { approved, redeem } = steps({ as });
  const site = {
    store,
    issuer: gate.signer.url,
    puppet,
    as,
    waybill: gate.waybill,
    audit: gate.audit,
    writes: {
      tool: () => as(AGENT, { path: "/mcp/control-plane", body: toolCall("restart_deploy") }),
      message: () => as(AGENT, { path: "/a2a/weather", body: rpc("SendMessage", { message: {} }) }),
      async approved() {
        const values = { n: ++traces };
        return redeem(await approved({ arguments: values }), { values });
      },
    },
    async restart() {
      site.waybill = await startWaybill(["--config", gate.configFile], env);
    },
    stop: () => Promise.all([gate.stop(), site.waybill.stop()]),
  };
  sites.push(site);
  return site;
}

function finish(request, response) {
  const task = { id: traceOf(request), status: { state: 1 } };
  response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result: request.path === "/a2a" ? { task } : { content: [] } }));
}

/** The outcomes of each trace that has a call, once all have one. */
function endingsAt(site) {
  return until("an ending for each call", async () => {
    await setTimeout(1000);
    const rows = await site.audit();
    const endings = new Map(rows.filter(({ event }) => OPENINGS.includes(event)).map(({ traceId }) => [traceId, []]));
    for (const row of rows) if (row.event === "outcome") endings.get(row.traceId).push(row);
    return [...endings.values()].every((each) => each.length > 0) && endings;
  });
}

describe.concurrent.each([SQLITE, POSTGRES])("$name", (engine) => {
  test("locked, full, cut and killed, every write that ran has its row and one ending", async ({ expect }) => {
    const dice = diceFor(`store faults ${engine.name}`);
    const site = await startSite(engine);
    const pace = diceFor("backend");
    site.puppet.answer = (request, response) => setTimeout(pace.between(0, 100)).then(() => finish(request, response));
    const faults = { ...engine.faults, killed: () => site.waybill.stop().then(() => site.restart) };
    const counts = { served: 0, refused: 0 };
    const more = (kind, count) => {
      const wanted = counts[kind] + count;
      return until(`${count} more ${kind} writes`, () => counts[kind] >= wanted);
    };

    let isCalling = true;
    const callers = Array.from({ length: 4 }, async (_, n) => {
      const choice = diceFor(`caller ${n}`);
      while (isCalling) {
        const { status, json } = await choice.pick(Object.values(site.writes))();
        if (status !== 200) counts.refused++;
        else if (json.result && !json.result.isError) counts.served++;
        await setTimeout(choice.between(0, 40));
      }
    });
    try {
      await more("served", 5);
      for (const name of [...dice.some(Object.keys(faults), 4, 4), ...dice.some(Object.keys(faults), 4, 4)]) {
        const mend = await faults[name](site);
        await more("refused", dice.between(1, 4));
        await mend();
        await more("served", dice.between(5, 15));
      }
      // Nothing is left to be saved by an orderly stop.
      await site.waybill.stop();
    } finally {
      isCalling = false;
      await Promise.all(callers);
    }

    const ran = site.puppet.requests.map(traceOf);
    const recorded = (await site.audit()).filter(({ event }) => OPENINGS.includes(event)).map(({ traceId }) => traceId);
    expect(ran.filter((trace) => !recorded.includes(trace))).toEqual([]);
    expect(new Set(recorded).size).toBe(recorded.length);

    await site.restart();
    const endings = await endingsAt(site);
    expect([...endings.values()].filter((each) => each.length > 1)).toEqual([]);
    expect(ran.filter((trace) => endings.get(trace)[0].outcome === "not_run")).toEqual([]);
  }, 240_000);

  test("after kill -9 each open call is lost within 30 s of its lease, and a running one is not", async ({
    expect,
  }) => {
    const receiver = await startReceiver();
    const site = await startSite(engine, { notify: [receiver.destination] });
    const waiting = [];
    site.puppet.answer = (request, response) => waiting.push(() => finish(request, response));
    async function hang() {
      const before = waiting.length;
      const replies = Object.values(site.writes).map((write) => write());
      await until("the calls", () => waiting.length === before + replies.length);
      return { replies, traces: site.puppet.requests.slice(before).map(traceOf) };
    }

    const dead = await hang();
    await site.waybill.stop();
    const leaseEnd = Date.now() + 6000;
    await site.restart();
    const listing = { verb: "GET", path: "/approvals" };
    const reading = { path: "/a2a/weather", body: rpc("GetTask", { id: "unknown" }) };
    for (const request of [listing, reading]) {
      await until("Envoy to reconnect", async () => (await site.as(AGENT, request)).status === 200);
    }
    const running = await hang();

    const losses = "select time from audit where outcome = 'lost'";
    await until("the losses", async () => (await engine.select(site.store, losses)).length >= 3);
    await receiver.next("approval.ran", { outcome: "lost" });
    const old =
      "select 1 from leases join audit on id = audit_id where renewed_at > time + 6000 and doubted_at is null";
    await until(
      "the running calls to outlast a lease",
      async () => (await engine.select(site.store, old)).length === 3,
    );
    for (const answer of waiting.slice(3)) answer();
    await Promise.all(running.replies);

    const endings = await endingsAt(site);
    const outcomesOf = ({ traces }) => traces.flatMap((trace) => endings.get(trace).map(({ outcome }) => outcome));
    expect(outcomesOf(dead)).toEqual(["lost", "lost", "lost"]);
    expect(outcomesOf(running).sort()).toEqual(["TASK_STATE_SUBMITTED", "ok", "ok"]);
    for (const { time } of await engine.select(site.store, losses)) expect(time - leaseEnd).toBeLessThan(30_000);
    expect(await engine.select(site.store, "select 1 from leases")).toEqual([]);
  });
});

test("a search of 60 words in 100,000 approvals fails no write", async () => {
  const site = await startSite(SQLITE);
  site.puppet.answer = finish;
  const words = Array.from({ length: 60 }, (_, n) => (n + 576).toString(36));
  querySqlite(
    site.store,
    `with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < 100000)
    insert into approvals (id, status, server, tool, arguments, digest, role, ttl_ms, issuer, tenant, requester, executor,
      claims, created_at, expires_at)
    select 'apr_' || n, 'denied', 'control-plane', 'rollback_deploy', '{}', n, 'deploy-approver', 1, '${site.issuer}',
      'acme', 'agent', 'agent', '{"reason":"${words.slice(0, -1).join(" ")}"}', n, n from numbers`,
  );
  let page;
  const path = `/approvals?status=denied&q=${words.join("+")}`;
  const searching = site.as(APPROVER, { verb: "GET", path, headers: { accept: "text/html" } }).then((reply) => {
    page = reply;
  });
  const statuses = new Set();
  while (!page) statuses.add((await site.writes.tool()).status);
  await searching;
  expect([...statuses]).toEqual([200]);
  // It reached the store. On a busy machine it may run out of its own time.
  expect(page.body).toMatch(/Nothing matches|The store is down/);
});
