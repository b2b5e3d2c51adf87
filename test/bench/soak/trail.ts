// The rows that docs/guides/audit.md promises. A row that precedes a call, or is part of a decision, is due whatever happens.
// One that follows a call waits in memory, so `kill -9` may lose it. A pause or a restart may not.
import pg from "pg";
import { checks } from "./checks.js";
import { metKill } from "./outages.js";

const MESSAGES = ["SendMessage", "SendStreamingMessage"];

function eventBefore({ asks }, headers) {
  if (headers["x-mcp-approval-id"]) return "approval_spent";
  return asks.protocol === "a2a" && MESSAGES.includes(asks.method) ? "handoff" : "call";
}

export class Trail {
  private readonly pool;
  private readonly afterCalls = [];

  constructor(store) {
    this.pool = new pg.Pool({ connectionString: store, max: 2 });
  }

  /** Looks before the backend answers, since a write is forwarded only once its row is stored. */
  async arrived(call, { headers }) {
    if (headers[`x-${call.asks.protocol}-access`] === "write") {
      this.dueAfter(call, "outcome");
      await this.dueNow("trace_id", call.traceId, eventBefore(call, headers), call.asks);
    } else if (call.asks.tool) {
      this.dueAfter(call, "call");
    }
  }

  /** For a change to an approval that a caller has been told of. */
  changed(approvalId, event) {
    return this.dueNow("approval_id", approvalId, event);
  }

  dueAfter(call, event) {
    this.afterCalls.push({ call, event });
  }

  /** Once the replicas have stopped. */
  async check() {
    const { rows } = await this.pool.query(
      "select trace_id || ' ' || event as key, count(*)::int as copies from audit where trace_id is not null group by 1",
    );
    const stored = new Map(rows.map(({ key, copies }) => [key, copies]));
    let lost = 0;
    for (const { call, event } of this.afterCalls) {
      const { traceId, asks, status, sentAt, endedAt } = call;
      const copies = stored.get(`${traceId} ${event}`) ?? 0;
      const details = { traceId, asks, status, sentAt: new Date(sentAt), endedAt: new Date(endedAt) };
      if (copies === 0 && metKill(call)) lost++;
      else checks.rowsAfter.judge(copies === 1, `${copies} rows of ${event}`, details);
    }
    checks.rowsAfter.note = `${lost} more were lost with a killed replica`;
    await this.pool.end();
  }

  private async dueNow(column, id, event, asks?) {
    const { rowCount } = await this.pool.query(`select from audit where ${column} = $1 and event = $2`, [id, event]);
    checks.rowsBefore.judge(rowCount === 1, `${rowCount} rows of ${event}`, { [column]: id, asks });
  }
}
