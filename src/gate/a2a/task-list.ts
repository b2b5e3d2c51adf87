// ListTasks, cut down to the caller's own tasks.

import { at, isObject } from "../../envelope/parsed.js";
import { LOOKUP_BATCH, type Owners } from "../../store/owners.js";
import type { Store } from "../../store/store.js";
import { errorBodyOf, type GateCall } from "../call.js";
import type { Admission } from "../guard.js";
import { stop } from "../refusal.js";
import type { Document } from "../reply/relay.js";
import { openPage, type Page, sealPage } from "./page-token.js";
import { type RequestIds, roleOfParameter } from "./request-ids.js";

export function withheldList(): Error {
  return stop("reply_withheld", "The agent's list of tasks is too large or cannot be read. Ask for a smaller page.");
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

  /** The reply is built anew, so that a field which is unknown here cannot give a task away. */
  async filter({ value }: Document, status: number): Promise<string> {
    const isRpc = this.call.labels.a2a_binding === "jsonrpc";
    const list = isRpc ? at(value, "result") : value;
    const isError = status >= 300 || isObject(at(value, "error"));
    if (isError) return this.errorFor(value, status);
    if (!isObject(list) && !Array.isArray(list)) throw withheldList();
    const own = JSON.stringify(Array.isArray(list) ? await this.ownOf(list) : await this.ownPage(list));
    return isRpc ? `{"jsonrpc":"2.0","id":${this.call.labels.rpc_id ?? "null"},"result":${own}}` : own;
  }

  /** An agent's error can quote its own page token. */
  private errorFor(error: unknown, status: number): string {
    if (!isObject(error)) return "";
    if (!this.page) return JSON.stringify({ ...error, result: undefined, tasks: undefined });
    const { failure } = stop("invalid_request", "The agent gave no page for this token. Start again without one.");
    return errorBodyOf(this.call, { ...failure, httpStatus: status });
  }

  private async ownPage(list: Record<string, unknown>): Promise<object> {
    const all = list.tasks ?? [];
    const token = list.nextPageToken ?? list.next_page_token ?? "";
    if (!Array.isArray(all) || typeof token !== "string") throw withheldList();
    const tasks = await this.ownOf(all);
    const seen = (this.page?.seen ?? 0) + tasks.length;
    const nextPageToken = token && (await sealPage(await this.secret(), this.owners.scope, { token, seen }));
    return { tasks, nextPageToken, pageSize: tasks.length, totalSize: seen };
  }

  private async ownOf(tasks: readonly unknown[]): Promise<unknown[]> {
    const named = tasks.filter((task) => typeof at(task, "id") === "string");
    const own: unknown[] = [];
    for (let start = 0; start < named.length; start += LOOKUP_BATCH) {
      const batch = named.slice(start, start + LOOKUP_BATCH);
      const standings = await this.owners.look(batch.map((task) => ({ kind: "task", id: String(at(task, "id")) })));
      own.push(...batch.filter((_, index) => standings[index] === "own"));
    }
    return own;
  }

  private secret(): Promise<Uint8Array> {
    return this.store.secret("page tokens");
  }
}
