// Many open streams of several callers, on two replicas with PostgreSQL. The backend numbers the events of each.
import { setTimeout } from "node:timers/promises";
import { until } from "../harness/processes.js";
import { startAccessStack, withAuth } from "./access-stack.js";
import { blocksOf } from "./blocks.js";
import { rpc, toolCall } from "./http.js";
import { query, startPostgres } from "./postgres.js";
import { EVENTS, event, notice, openStream, reload, startHolder } from "./streams.js";

const CALLERS = ["blocked", "removed", "ann", "bo"];
const OPENED_AT_ONCE = 100;
const LEGACY = { "mcp-protocol-version": "2025-11-25" };
const working = (tick) => ({ taskId: "t", contextId: "c", status: { state: "TASK_STATE_WORKING" }, tick });

const KINDS = [
  { request: { path: "/mcp/files", verb: "GET", headers: LEGACY }, eventOf: (tick) => notice({ tick }) },
  { request: { path: "/mcp/files", headers: LEGACY, body: toolCall("write") }, eventOf: (tick) => notice({ tick }) },
  {
    request: { path: "/a2a/ops", headers: { "a2a-version": "1.0" }, body: rpc("SubscribeToTask", { id: "t" }) },
    eventOf: (tick) => event({ jsonrpc: "2.0", id: 1, result: { statusUpdate: working(tick) } }),
  },
  // The slowest to end: it has had no byte, so it can only be reset.
  { request: { path: "/mcp/files", verb: "GET", headers: LEGACY }, eventOf: undefined },
];

export async function startFleet() {
  const [postgres, holder] = await Promise.all([startPostgres(), startHolder()]);
  const store = await postgres.database();
  const grants = { mcp: { files: "write" }, a2a: { ops: "write" } };
  const settings = (callers) => ({
    store,
    gate: { audit: true },
    access: Object.fromEntries(callers.map((sub) => [sub, { who: { sub }, ...grants }])),
    a2a: { agents: { ops: { url: `${holder.url}/a2a`, ownership: "off" } } },
    mcp: { servers: { files: { url: `${holder.url}/mcp`, tools: { write: "write" } } } },
  });
  const stack = await startAccessStack({ config: () => settings(CALLERS), replicas: 2 });
  const streams = [];
  let ticks = 0;

  async function openOne(index: number) {
    const sub = CALLERS[index % CALLERS.length];
    const { request, eventOf } = KINDS[Math.floor(index / CALLERS.length) % KINDS.length];
    const headers = { ...request.headers, ...(await stack.signer.bearer(request.path, { sub })) };
    const client = openStream(stack.envoy.url, { ...request, headers });
    const upstream = await until("the request", () => {
      if (client.ending) throw new Error(`stream ${index} got ${client.status}: ${client.body}`);
      return holder.held.get(client.id);
    });
    upstream.response.writeHead(200, EVENTS).flushHeaders();
    await until("the headers", () => client.status);
    streams.push({ sub, client, upstream, eventOf });
  }

  /** Sends an event on each stream, and waits until it has arrived or the stream has ended. */
  async function tick() {
    const number = ++ticks;
    const talking = streams.filter(({ eventOf, upstream }) => eventOf && !upstream.isClosed);
    for (const { upstream, eventOf } of talking) upstream.response.write(eventOf(number));
    await until("the events", () =>
      talking.every(({ client }) => client.ending || client.body.includes(`"tick":${number}}`)),
    );
  }

  /** Takes something from `sub` while events flow. `take` gives the moment at which that took effect. */
  async function secondsToEnd(sub: string, take: () => Promise<number>) {
    const own = streams.filter((each) => each.sub === sub);
    const isOver = () => own.every(({ client, upstream }) => client.ending && upstream.isClosed);
    let isFlowing = true;
    const flowing = (async () => {
      while (isFlowing) await Promise.all([tick(), setTimeout(1000)]);
    })();
    const takenAt = await take();
    await until(`the streams of ${sub} to end`, isOver).finally(() => {
      isFlowing = false;
    });
    await flowing;
    const last = (times: number[]) => (Math.max(...times) - takenAt) / 1000;
    return {
      clients: last(own.map(({ client }) => client.endedAt)),
      backend: last(own.map(({ upstream }) => upstream.closedAt)),
    };
  }

  return {
    stack,
    store,
    streams,
    tick,
    async open(count: number) {
      for (let start = 0; start < count; start += OPENED_AT_ONCE) {
        await Promise.all(
          Array.from({ length: Math.min(OPENED_AT_ONCE, count - start) }, (_, at) => openOne(start + at)),
        );
      }
      await tick();
    },
    block: () =>
      secondsToEnd("blocked", async () => {
        await blocksOf(stack.configFile).json("block", "--caller", "blocked");
        return Number((await query(store, "select set_at from blocks"))[0].set_at);
      }),
    removeRule: () =>
      secondsToEnd("removed", async () => {
        const savedAt = Date.now();
        const left = settings(CALLERS.filter((sub) => sub !== "removed"));
        await reload(stack.configFile, withAuth(left, stack.signer), stack.waybills);
        return savedAt;
      }),
    /** The streams of the other callers that have ended, or lack an event. */
    harmed() {
      const sent = ({ eventOf }) => Array.from({ length: eventOf ? ticks : 0 }, (_, at) => eventOf(at + 1)).join("");
      const others = streams.filter(({ sub }) => sub !== "blocked" && sub !== "removed");
      return others.filter((each) => each.client.ending || each.client.body !== sent(each));
    },
    async stop() {
      await stack.stop();
      await postgres.stop();
    },
  };
}
