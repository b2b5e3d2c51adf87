import { A2A_JSONRPC_METHODS } from "../../a2a/methods.js";
import { type Correlation, lastState } from "../../audit/trail.js";
import { at } from "../../envelope/parsed.js";
import { asNote } from "../../label/call.js";
import { placeOf } from "../../label/place.js";
import { StoreError } from "../../store/engine.js";
import type { Store } from "../../store/store.js";
import { correlationOf, type GateCall } from "../call.js";
import { type Admission, errorCodeOf, type Guard, type Services } from "../guard.js";
import { Stop, stop, storeDown } from "../refusal.js";
import { type Document, HOLD_BYTES, type Reading } from "../reply/relay.js";
import { Ownership } from "./ownership.js";
import { FACT_KEYS, type Facts, factsOf } from "./reply-facts.js";
import { RequestIds } from "./request-ids.js";
import { TaskList, withheldList } from "./task-list.js";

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
    if (this.call.isWrite) {
      const outcome = this.notes.a2a_duplicate ? "duplicate" : undefined;
      await this.services.audit({ ...this.correlation, event: this.isSend ? "handoff" : "call", outcome });
    }
    return admission ?? {};
  }

  readReply(status: number): Reading {
    const { list } = this;
    this.outcome = status < 300 ? "ok" : "error";
    if (!list) {
      const preview = ({ value }: Document): Promise<void> => this.judgeOwner(this.factsIn(value));
      return { keep: FACT_KEYS, limit: HOLD_BYTES, preview, judge: (document) => this.judge(document, status) };
    }
    const onUnseen = (): never => {
      throw withheldList();
    };
    const judge = async (document: Document): Promise<string> =>
      (await this.judge(document, status)) ?? list.filter(document, status);
    return { limit: this.call.config.maxBodyBytes, onUnseen, judge };
  }

  /** Until a send's first answer, its task has no owner. */
  mayLeave(lastChance: boolean): boolean {
    if (this.list) return false;
    return !this.isSend || this.mode === "off" || this.events > 0 || (lastChance && this.mode === "observe");
  }

  finish(): void {
    const { services, outcome } = this;
    services.monitor.ended(this.call, outcome);
    if (this.call.isWrite) services.attempt(services.audit({ ...this.correlation, event: "outcome", outcome }));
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

  private async judge({ value }: Document, status: number): Promise<undefined> {
    const isRpc = this.call.labels.a2a_binding === "jsonrpc";
    if (value === undefined && status < 300) this.services.monitor.count("unreadable_replies", this.call);
    if (value === undefined) return;
    if (status >= 300 || at(value, "error")) {
      this.outcome = "error";
      if (isRpc) this.notes.rpc_error_code = errorCodeOf(value);
      return;
    }
    const facts = this.factsIn(value);
    await this.judgeOwner(facts);
    const isChange = facts.state !== undefined && facts.state !== this.notes.a2a_task_state;
    this.note(facts);
    this.notes.a2a_events = ++this.events;
    this.outcome = facts.state ?? this.outcome;
    if (isChange && this.call.config.gate?.audit) await this.services.attempt(this.auditState(facts));
  }

  private factsIn(reply: unknown): Facts {
    return factsOf(this.call.labels.a2a_binding === "jsonrpc" ? at(reply, "result") : reply);
  }

  private judgeOwner(facts: Facts): Promise<void> {
    return this.enforce(async () => this.ownership?.judgeReply(facts, this.isSend));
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
    const last = await lastState(await (this.services.store as Store).ready(), this.call.name, taskId);
    this.correlation = { ...this.correlation, incidentId: this.correlation.incidentId ?? last?.incidentId };
    if (last?.outcome !== state)
      await this.services.audit({ ...this.correlation, event: "task_state", outcome: state });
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
