// ListTasks, cut down to the caller's own tasks.
import { arrayText, itemsOf, membersOf, objectText, validJson } from "../../envelope/json-text.js";
import { LOOKUP_BATCH, type Owners } from "../../store/owners.js";
import type { Store } from "../../store/store.js";
import { errorBodyOf, type GateCall } from "../call.js";
import type { Admission } from "../guard.js";
import { stop, unreadableReply } from "../refusal.js";
import type { Document } from "../reply/reading.js";
import { openPage, type Page, sealPage } from "./page-token.js";
import { type RequestIds, roleOfParameter } from "./request-ids.js";

/** Those of JSON-RPC's errors, of A2A's REST errors in both versions, of RFC 9457, and of OAuth. */
const ERROR_MEMBERS: ReadonlySet<string> = new Set(
  "jsonrpc id error code message data details type title status detail instance error_description".split(" "),
);

/** ProtoJSON takes null for a field that is not set. */
function fieldOf(members: ReadonlyMap<string, string>, ...spellings: string[]): string | undefined {
  return spellings.map((name) => members.get(name)).find((json) => json !== undefined && json !== "null");
}

export class TaskList {
  private page: Page | undefined;

  constructor(
    private readonly call: GateCall,
    private readonly store: Store,
    private readonly owners: Owners,
  ) {}

  /** Puts the agent's own page token back into the request. */
  async admit(ids: RequestIds, body: Uint8Array): Promise<Admission> {
    const sealed = ids.get("pageToken");
    if (sealed === undefined) return {};
    this.page = await openPage(await this.secret(), this.owners.scope, sealed);
    const { token } = this.page;
    const [member, second] = ids.pageTokenMembers;
    if (second) throw stop("ambiguous_body", "The page token appears twice. Send it once.");
    if (member)
      return {
        body: Buffer.concat([
          body.subarray(0, member.start),
          Buffer.from(JSON.stringify(token)),
          body.subarray(member.end),
        ]),
      };

    const { path, query } = this.call;
    const parameters = [...new URLSearchParams(query)].map(([name, value]): [string, string] => [
      name,
      roleOfParameter(name) === "pageToken" ? token : value,
    ]);
    return { set: [[":path", `${path}?${new URLSearchParams(parameters)}`]] };
  }

  /** The reply is built anew, so that a field which is unknown here cannot give a task away. Tasks keep their text. */
  async filter(document: Document, status: number): Promise<string> {
    const json = await validJson(document.bytes() ?? new Uint8Array());
    if (json === undefined) throw unreadableReply();
    const members = membersOf(json);
    if (status >= 300 || members.get("error")?.startsWith("{")) return this.errorFor(members, status);
    if (this.call.labels.a2a_binding !== "jsonrpc") return this.ownList(json);
    return objectText([
      ["jsonrpc", '"2.0"'],
      ["id", this.call.labels.rpc_id ?? members.get("id") ?? "null"],
      ["result", await this.ownList(members.get("result") ?? "")],
    ]);
  }

  /** An agent's error can quote its own page token. */
  private errorFor(members: ReadonlyMap<string, string>, status: number): string {
    if (!this.page) return objectText([...members].filter(([name]) => ERROR_MEMBERS.has(name)));
    const { failure } = stop("invalid_request", "The agent gave no page for this token. Start again without one.");
    return errorBodyOf(this.call, { ...failure, httpStatus: status });
  }

  /** v0.3 has a bare array, and v1.0 a page. */
  private async ownList(list: string): Promise<string> {
    if (list.startsWith("[")) return arrayText(await this.ownOf(itemsOf(list)));
    const members = membersOf(list);
    const all = fieldOf(members, "tasks") ?? "[]";
    const token: unknown = JSON.parse(fieldOf(members, "nextPageToken", "next_page_token") ?? '""');
    if (!list.startsWith("{") || !all.startsWith("[") || typeof token !== "string") throw unreadableReply();
    const tasks = await this.ownOf(itemsOf(all));
    const seen = (this.page?.seen ?? 0) + tasks.length;
    const nextPageToken = token && (await sealPage(await this.secret(), this.owners.scope, { token, seen }));
    return objectText([
      ["tasks", arrayText(tasks)],
      ["nextPageToken", JSON.stringify(nextPageToken)],
      ["pageSize", String(tasks.length)],
      ["totalSize", String(seen)],
    ]);
  }

  private async ownOf(tasks: readonly string[]): Promise<string[]> {
    const own: string[] = [];
    for (let start = 0; start < tasks.length; start += LOOKUP_BATCH) {
      const batch = tasks
        .slice(start, start + LOOKUP_BATCH)
        .map(membersOf)
        .filter((task) => task.get("id")?.startsWith('"'));
      const standings = await this.owners.look(
        batch.map((task) => ({ kind: "task", id: JSON.parse(String(task.get("id"))) })),
      );
      // Written from its members, a task has only the id that was checked, even if the agent wrote two.
      own.push(...batch.filter((_, index) => standings[index] === "own").map(objectText));
    }
    return own;
  }

  private secret(): Promise<Uint8Array> {
    return this.store.secret("page tokens");
  }
}
