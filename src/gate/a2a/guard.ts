import { A2A_JSONRPC_METHODS } from "../../a2a/methods.js";
import { type Correlation, lastState } from "../../audit/trail.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { key } from "../../envelope/keys.js";
import { asNote } from "../../label/call.js";
import { placeOf } from "../../routing/place.js";
import { StoreError } from "../../store/engine.js";
import type { Store } from "../../store/store.js";
import type { Database } from "../../store/tables.js";
import { correlationOf, type GateCall } from "../call.js";
import { type Admission, errorCodeOf, type Guard, type Services } from "../guard.js";
import { nameOf } from "../monitor.js";
import { Stop, stop, storeDown, unreadableReply } from "../refusal.js";
import { type Demand, type Document, HOLD_BYTES, type Reading } from "../reply/reading.js";
import { Ownership } from "./ownership.js";
import { ERROR_KEY, type Facts, factsIn, REPLY_KEYS } from "./reply-facts.js";
import { RequestIds } from "./request-ids.js";
import { TaskList } from "./task-list.js";

const SENDS: ReadonlySet<string> = new Set(["SendMessage", "SendStreamingMessage"]);
const NEED_NO_TASK: ReadonlySet<string> = new Set([...SENDS, "ListTasks", "GetExtendedAgentCard"]);
const ID_IS_TASK: ReadonlySet<string> = new Set([
  "GetTask",
  "CancelTask",
  "SubscribeToTask",
  "ListTaskPushNotificationConfigs",
]);
/** In v0.1 the client chooses a task's id. */
const V01_METHOD = /^tasks\/(send|pushNotification\/)/;

const UNCHECKABLE =
  "The gateway cannot tell whose task this call concerns. Use a standard v1.0 or v0.3 method, over JSON-RPC or REST.";

function isError(root: Excerpt, status: number): boolean {
  const error = root.get("error");
  return status >= 300 || (error !== undefined && error.value !== null);
}

export class A2aGuard implements Guard {
  readonly notes: Guard["notes"] = {};
  readonly readsReply: boolean;
  correlation: Correlation;
  private readonly mode: "enforce" | "observe" | "off";
  private readonly isSend: boolean;
  private readonly ids: RequestIds;
  /** Set once the request's ids are known. */
  private ownership: Ownership | undefined;
  private list: TaskList | undefined;
  private events = 0;
  private outcome = "none";

  constructor(
    private readonly call: GateCall,
    private readonly services: Services,
  ) {
    const { method, target, labels } = call;
    this.mode = services.store && method !== "GetExtendedAgentCard" ? (target?.ownership ?? "enforce") : "off";
    this.isSend = SENDS.has(method);
    this.ids = new RequestIds(ID_IS_TASK.has(method));
    this.readsReply = labels.a2a_binding !== "grpc" && A2A_JSONRPC_METHODS.has(method);
    this.correlation = correlationOf(call);
  }

  async checkHead(): Promise<Admission> {
    const { config, headers, labels, method, path, query } = this.call;
    await this.enforce(async () => {
      if (!this.readsReply) throw stop("uncheckable", UNCHECKABLE);
      if (labels.a2a_binding === "rest" && !NEED_NO_TASK.has(method))
        this.ids.readPath(placeOf(config, String(headers.get(":authority")), path)?.rest ?? path);
      this.ids.readQuery(query);
      if (this.mode !== "off") this.ownership = new Ownership(this.call, this.services.store as Store);
      await this.checkTasks();
    });
    return {};
  }

  async admit(body: Uint8Array): Promise<Admission> {
    const admission = this.readsReply ? await this.enforce(() => this.checkBody(body)) : undefined;
    const { call, services } = this;
    if (call.hasTrail && call.isWrite) {
      const outcome = this.notes.a2a_duplicate ? "duplicate" : undefined;
      await services.trail.before({ ...this.correlation, event: this.isSend ? "handoff" : "call", outcome });
    } else if (call.hasTrail) {
      // Its reply may show a task in a new state.
      services.trail.checkRoom();
    }
    return admission ?? {};
  }

  readReply(status: number): Reading {
    const { list, call } = this;
    this.outcome = status < 300 ? "ok" : "error";
    const unreadable = (): unknown => status < 300 && this.services.monitor.count("unreadable_replies", call);
    // A list is about no one task, so only its error is read.
    const watched = call.method === "ListTasks" ? key("", ERROR_KEY) : REPLY_KEYS;
    if (!list) {
      const judge = (document: Document): Promise<undefined> => this.judge(document, status);
      return { watched, demand: this.demand(status), edits: false, judge, unreadable };
    }
    const { maxBodyBytes } = call.config;
    const text = status < 300 ? "withhold" : "drop";
    return {
      watched,
      demand: { holdBytes: maxBodyBytes, maxBytes: maxBodyBytes, clears: async () => false, text },
      edits: true,
      judge: async (document) => (await this.judge(document, status)) ?? list.filter(document, status),
      unreadable,
    };
  }

  /** Until its first answer, a reply has not been checked, and a send's task has no owner. */
  mayLeave(lastChance: boolean): boolean {
    if (this.mode === "enforce") return !this.list && this.events > 0;
    return this.mode === "off" || !this.isSend || this.events > 0 || lastChance;
  }

  async finish(): Promise<void> {
    const { call, services, outcome } = this;
    services.monitor.ended("a2a", nameOf(call), call.method, outcome);
    if (call.hasTrail && call.isWrite) await services.trail.after({ ...this.correlation, event: "outcome", outcome });
  }

  private demand(status: number): Demand | undefined {
    if (this.mode !== "enforce") return undefined;
    // An error page is no task, and a deletion has no result, so agents answer it with `null` or a word.
    const mayBeText = status >= 300 || this.call.method === "DeleteTaskPushNotificationConfig";
    return {
      holdBytes: HOLD_BYTES,
      maxBytes: this.call.config.maxHeldBytes,
      clears: (root) => this.clears(root, status),
      text: mayBeText ? "pass" : "withhold",
    };
  }

  /** The start of a large reply passes once its task and its context are known to be the caller's. */
  private async clears(root: Excerpt, status: number): Promise<boolean> {
    const facts = factsIn(root);
    // Judged any sooner, a task would become the caller's before its context was known.
    const isSettled = facts.length > 0 && facts.every((each) => this.ownership?.isSettledBy(each));
    if (isSettled) await this.judgeOwners(root, status);
    return isSettled;
  }

  private async checkBody(body: Uint8Array): Promise<Admission | undefined> {
    const { ids, ownership, call } = this;
    // If the ids cannot be read, nothing may be recorded: the request could have named the reply's task.
    this.ownership = undefined;
    await ids.readBody(body, call.labels.a2a_binding === "jsonrpc");
    if (V01_METHOD.test(ids.spelling ?? "")) throw stop("uncheckable", UNCHECKABLE);
    this.ownership = ownership;
    await this.checkTasks();
    if (!ownership) return undefined;
    if (!NEED_NO_TASK.has(call.method) && !ids.get("task"))
      throw stop("invalid_request", "This call needs the id of a task.");

    const [context, message] = [ids.get("context"), ids.get("message")];
    if (context) await ownership.checkContext(context, this.isSend);
    if (this.isSend && message && (await ownership.isDuplicate(message))) {
      this.notes.a2a_duplicate = true;
      this.services.monitor.count("duplicates", call);
    }
    if (call.method === "ListTasks" && this.mode === "enforce")
      this.list = new TaskList(call, this.services.store as Store, ownership.owners);
    return this.list?.admit(ids, body);
  }

  private async checkTasks(): Promise<void> {
    this.note({ taskId: this.ids.get("task"), contextId: this.ids.get("context"), state: undefined });
    await this.ownership?.checkTasks(this.ids.tasks);
  }

  private async judge({ root, hasRepeatedKey }: Document, status: number): Promise<undefined> {
    if (hasRepeatedKey) await this.enforce(() => Promise.reject(unreadableReply()));
    const [facts] = await this.judgeOwners(root, status);
    if (isError(root, status)) {
      this.outcome = "error";
      if (this.call.labels.a2a_binding === "jsonrpc") this.notes.rpc_error_code = errorCodeOf(root);
      return;
    }
    this.notes.a2a_events = ++this.events;
    if (!facts) return;
    const isChange = facts.state !== undefined && facts.state !== this.notes.a2a_task_state;
    this.note(facts);
    this.outcome = facts.state ?? this.outcome;
    if (isChange && this.call.hasTrail) await this.auditState(facts);
  }

  /** An error is checked too, since it could carry a task, but it makes nothing the caller's. */
  private async judgeOwners(root: Excerpt, status: number): Promise<Facts[]> {
    let facts: Facts[] = [];
    await this.enforce(async () => {
      facts = factsIn(root);
      for (const each of facts) await this.ownership?.judgeReply(each, this.isSend && !isError(root, status));
    });
    return facts;
  }

  private note({ taskId, contextId, state }: Facts): void {
    if (state) this.notes.a2a_task_state = state;
    if (contextId) this.notes.a2a_context_id = asNote(contextId);
    if (!taskId || taskId === this.correlation.taskId) return;
    this.notes.a2a_task_id = asNote(taskId);
    this.correlation = { ...this.correlation, taskId };
  }

  /** Polling shows the same state again and again. A later call may also lack the incident that the first had. */
  private async auditState({ taskId = "", state }: Facts): Promise<void> {
    const { store, trail, monitor } = this.services;
    // If the store cannot say, a state that is recorded twice is better than one that is missing.
    const last = await store
      ?.ready()
      .then((db) => lastState(db, this.call.name, taskId))
      .catch((error) => void monitor.failed(error));
    this.correlation = { ...this.correlation, incidentId: this.correlation.incidentId ?? last?.incidentId };
    if (last?.outcome === state) return;
    // The same state may be waiting in the writer's backlog.
    const unless = async (db: Database): Promise<boolean> =>
      (await lastState(db, this.call.name, taskId))?.outcome === state;
    await trail.after({ ...this.correlation, event: "task_state", outcome: state }, { unless });
  }

  /** Runs a check whose objection counts only under `ownership: enforce`. */
  private async enforce<Result>(check: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      if (this.mode === "enforce" || !(error instanceof Stop || error instanceof StoreError)) throw error;
      if (error instanceof StoreError) this.services.monitor.failed(error);
      const { reason, message } = (error instanceof Stop ? error : storeDown()).failure;
      if (this.mode === "off" || this.notes.would_refuse) return undefined;
      this.notes.would_refuse = reason;
      this.services.monitor.wouldRefuse(this.call, reason, message);
      return undefined;
    }
  }
}
