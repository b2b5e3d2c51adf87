// Finding approvals by words. Neither database folds letter case beyond ASCII reliably, so that is done here. The
// folded text of an approval that has ended is kept in its row, where the database can search it quickly.
import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { batchesOf } from "../base/batches.js";
import { foldKey } from "../base/fold-case.js";
import { JSON_STRING } from "../envelope/json-text.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database, Tables } from "../store/tables.js";

const SEARCHED = [
  ...["id", "server", "tool", "requester", "executor", "approver", "revoker", "decision_reason"],
  ...["arguments", "claims", "names"],
] as const satisfies readonly (keyof ApprovalRow)[];
type Searched = Pick<ApprovalRow, (typeof SEARCHED)[number]>;

/** Small, since changing a row rewrites its stored reply, and other writes wait meanwhile. */
const BATCH = 50;
const FIRST_CANDIDATES = 500;
const ROWS_AT_ONCE = 250;
/** A replica whose clock is behind may still take a decision. */
const CLOCK_MARGIN_MS = 60_000;

const LINKED_ID = /(?<=\/approvals\/)apr_\w+|apr_[\da-f]{32}/;
const STRING = new RegExp(JSON_STRING, "g");
const UNSEEN = /[\0\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;

/** Lower case first, which takes the capital sharp s along. A sigma must not depend on where the word ends. */
function folded(text: string): string {
  const lower = text.replace(UNSEEN, "").normalize().replaceAll("İ", "i").toLowerCase();
  return foldKey(lower).replaceAll("ς", "σ").normalize();
}

/** A link to an approval stands for its id. The longest word comes first, since it is the likeliest to be missing. */
export function wordsIn(search = ""): string[] {
  const words = search.split(/[\s\0]+/).map((word) => folded(LINKED_ID.exec(word)?.[0] ?? word));
  const distinct = [...new Set(words.filter(Boolean))].sort((one, other) => other.length - one.length);
  return distinct.filter((word, index) => !distinct.slice(0, index).some((longer) => longer.includes(word)));
}

/** The page shows arguments as JSON, so they are there both in that form and as the server reads them. */
function textOf({ arguments: json, claims, names, ...plain }: Searched): string {
  const { id, server, tool, requester, executor, approver, revoker, decision_reason } = plain;
  const escaped = json.includes("\\") ? (json.match(STRING) ?? []).filter((string) => string.includes("\\")) : [];
  const parts = [
    ...[id, server, tool, requester, executor, approver, revoker, decision_reason, json],
    ...escaped.map((string) => JSON.parse(string)),
    ...[claims, names ?? "{}"].flatMap((object) => Object.values(JSON.parse(object)).flat()),
  ];
  return folded(parts.join(" "));
}

function hasWords(row: Searched, words: readonly string[]): boolean {
  const text = textOf(row);
  return words.every((word) => text.includes(word));
}

/** The same as `hasWords` for a row whose folded text is stored, and true for any other. */
function mayHaveWords(words: readonly string[]): Expression<SqlBool> {
  const each = words.map((word) => sql`search_text like ${`%${word.replace(/[!%_]/g, "!$&")}%`} escape '!'`);
  return sql`case when search_text is null then true else ${sql.join(each, sql` and `)} end`;
}

/** The first ids that `query` gives whose rows have the words. Most searches end in the first turn of the loop. */
export async function withWords(
  db: Database,
  query: SelectQueryBuilder<Tables, "approvals", { id: string }>,
  words: readonly string[],
  wanted: number,
): Promise<string[]> {
  const found: string[] = [];
  const seen = new Set<string>();
  for (let limit = FIRST_CANDIDATES; ; limit *= 10) {
    const candidates = await query.where(mayHaveWords(words)).limit(limit).execute();
    const fresh = candidates.map(({ id }) => id).filter((id) => !seen.has(id));
    for (const ids of batchesOf(fresh, ROWS_AT_ONCE)) {
      const rows = await db.selectFrom("approvals").select(SEARCHED).where("id", "in", ids).execute();
      const matches = new Set(rows.filter((row) => hasWords(row, words)).map(({ id }) => id));
      for (const id of ids) seen.add(id);
      found.push(...ids.filter((id) => matches.has(id)));
      if (found.length >= wanted) return found.slice(0, wanted);
    }
    if (candidates.length < limit) return found;
  }
}

/** A background job: stores the folded text of some approvals that no decision can change. True if more may wait. */
export async function foldEnded(store: Store): Promise<boolean> {
  const longAgo = Date.now() - CLOCK_MARGIN_MS;
  const rows = await (await store.reading())
    .selectFrom("approvals")
    .select(SEARCHED)
    .where("search_text", "is", null)
    .where("running_until", "is", null)
    .where((row) => row.or([row("status", "not in", ["pending", "approved"]), row("expires_at", "<", longAgo)]))
    .orderBy("expires_at")
    .limit(BATCH)
    .execute();
  if (rows.length === 0) return false;
  const texts = rows.map((row) => sql`when ${row.id} then ${textOf(row)}`);
  const ids = rows.map(({ id }) => id);
  await (await store.ready())
    .updateTable("approvals")
    .set({ search_text: sql`case id ${sql.join(texts, sql` `)} end` })
    .where("id", "in", ids)
    .execute();
  return rows.length === BATCH;
}
