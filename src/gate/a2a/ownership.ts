// A task belongs to the caller who started it: what a request may name, and what a reply makes the caller's.

import { readableEncodings } from "../../a2a/grpc/frame.js";
import { taskNotFoundDetails } from "../../a2a/grpc/status.js";
import { needsTask } from "../../a2a/methods.js";
import type { Facts } from "../../a2a/reply-facts.js";
import type { IdProblem } from "../../a2a/request-ids.js";
import { OTHER } from "../../contract/names.js";
import type { Owners, Thing } from "../../store/owners.js";
import { noCaller } from "../call.js";
import { asUnknownMethod, type Change, type Refusal, refuse, UNREADABLE_REPLY, withStatus } from "../decision.js";
import { type Demand, HOLD_BYTES } from "../reply/judge.js";
import { holdingLimit } from "../room.js";
import { observing } from "./observing.js";
import type { A2aMessage, A2aReader, A2aRequest, A2aStep } from "./reader.js";

const UNCHECKABLE = refuse(
  "uncheckable",
  "The gateway cannot tell whose task this call concerns. Use a standard v1.0 or v0.3 method, over " +
    "JSON-RPC, REST, or gRPC with the content type application/grpc.",
);
const NO_TASK_ID = refuse("invalid_request", "This call needs the id of a task.");
const FOREIGN_CONTEXT = refuse(
  "foreign_context",
  "This context id is not yours. Leave it out, and the agent will start a new context.",
);
const FOREIGN_REPLY = refuse(
  "reply_withheld",
  "The agent answered with a task or context that is not yours. Send a new message.",
);
const TASK_NOT_FOUND = refuse("task_not_found", "Task not found");
/** JSON-RPC agents send their errors with 200, and clients look for them there. */
const TASK_NOT_FOUND_IN_BAND = withStatus(TASK_NOT_FOUND.failure, 200);
const TASK_NOT_FOUND_IN_GRPC: Refusal = { ...TASK_NOT_FOUND, headers: [taskNotFoundDetails(TASK_NOT_FOUND.failure)] };

const refusalFor = ({ reason, message }: IdProblem): Refusal => refuse(reason, message);

function things(kind: Thing["kind"], ...ids: (string | undefined)[]): Thing[] {
  return ids.flatMap((id) => (id === undefined ? [] : [{ kind, id }]));
}

export function ownership(a2a: A2aReader): A2aStep | undefined {
  if (a2a.ownership === "off") return undefined;
  const step = new Ownership(a2a);
  return a2a.ownership === "observe" ? observing(step, a2a) : step;
}

class Ownership implements A2aStep {
  /** A reply's ids can come last. */
  readonly holdsReply = true;
  /** Undefined while the request's ids are in doubt. Nothing is recorded then: it could have named the reply's task. */
  private owners: Owners | undefined;
  private readonly namedTasks = new Set<string>();
  /** The ids that were checked last. A stream repeats them in every event. */
  private lastTask: string | undefined;
  private lastContext: string | undefined;
  private hasReadAnswer = false;

  constructor(private readonly a2a: A2aReader) {}

  async checkHead(): Promise<Refusal | undefined> {
    const { call, isKnownOperation, headProblem, owners } = this.a2a;
    if (!isKnownOperation) return call.method === OTHER ? asUnknownMethod(UNCHECKABLE) : UNCHECKABLE;
    if (headProblem) return refusalFor(headProblem);
    if (!owners) return noCaller(call);
    this.owners = owners;
    return this.checkTasks(owners);
  }

  async admit({ problem }: A2aRequest): Promise<Refusal | Change | undefined> {
    const { owners, a2a } = this;
    if (problem || a2a.ids.isChosenByClient) {
      this.owners = undefined;
      return problem ? refusalFor(problem) : UNCHECKABLE;
    }
    if (!owners) return undefined;
    const refusal = (await this.checkTasks(owners)) ?? this.checkTaskIsNamed() ?? (await this.checkContext(owners));
    if (refusal) return refusal;
    await this.noteDuplicate(owners);
    // A reply in any other encoding would be withheld once the call had run.
    const encodings = a2a.rpc && readableEncodings(a2a.call.headers.get("grpc-accept-encoding"));
    return encodings ? { kind: "change", set: [["grpc-accept-encoding", encodings]] } : undefined;
  }

  /** The task-list step makes its own demand. */
  beginReply(status: number): Demand | undefined {
    const { method, config } = this.a2a.call;
    if (method === "ListTasks") return undefined;
    // An error page is no task, and a deletion has no result, so agents answer it with `null` or a word.
    const mayBeText = status >= 300 || method === "DeleteTaskPushNotificationConfig";
    return { holdBytes: HOLD_BYTES, maxBytes: holdingLimit(config), text: mayBeText ? "pass" : "withhold" };
  }

  /** The start of a large reply passes once its task and its context are known to be the caller's. */
  async mayPassEarly(start: A2aMessage): Promise<Refusal | boolean> {
    if (!start.facts) return UNREADABLE_REPLY;
    // Judged any sooner, a task would become the caller's before its context was known.
    if (start.facts.length === 0 || !start.facts.every((facts) => this.isSettledBy(facts))) return false;
    return (await this.checkReply(start)) ?? true;
  }

  async read(message: A2aMessage): Promise<Refusal | undefined> {
    const refusal = await this.checkReply(message);
    this.hasReadAnswer ||= !refusal && !message.isError;
    return refusal;
  }

  /** Until its first answer, a reply has not been checked, and a send's task has no owner. */
  mayLeave(): boolean {
    return this.hasReadAnswer;
  }

  /** A foreign task and an unknown one get the same answer. */
  private async checkTasks(owners: Owners): Promise<Refusal | undefined> {
    const unchecked = this.a2a.ids.tasks.filter((id) => !this.namedTasks.has(id));
    for (const id of unchecked) this.namedTasks.add(id);
    const standings = await owners.look(things("task", ...unchecked));
    if (standings.every((standing) => standing === "own")) return undefined;
    if (this.a2a.rpc) return TASK_NOT_FOUND_IN_GRPC;
    return this.a2a.isJsonRpc ? TASK_NOT_FOUND_IN_BAND : TASK_NOT_FOUND;
  }

  private checkTaskIsNamed(): Refusal | undefined {
    return needsTask(this.a2a.call.method) && !this.a2a.ids.get("task") ? NO_TASK_ID : undefined;
  }

  private async checkContext(owners: Owners): Promise<Refusal | undefined> {
    const { ids, isSend, call } = this.a2a;
    const id = ids.get("context");
    if (id === undefined) return undefined;
    const mayClaim = isSend && call.target?.clientContexts !== false;
    const [standing] = await (mayClaim ? owners.claim(things("context", id)) : owners.look(things("context", id)));
    if (standing === "foreign" || (standing === "unknown" && isSend)) return FOREIGN_CONTEXT;
    this.lastContext = id;
    return undefined;
  }

  private async noteDuplicate(owners: Owners): Promise<void> {
    const { ids, isSend, call } = this.a2a;
    const [standing = "new"] = isSend ? await owners.claim(things("message", ids.get("message"))) : [];
    if (standing === "new") return;
    call.notes.a2a_duplicate = true;
    call.services.monitor.count("duplicates", call);
  }

  private isSettledBy({ taskId, contextId }: Facts): boolean {
    return taskId !== undefined && (contextId !== undefined || this.namedTasks.has(taskId) || taskId === this.lastTask);
  }

  /** Only the reply to a send creates ownership. An error is checked too, since it could carry a task. */
  private async checkReply({ facts: all, isError }: A2aMessage): Promise<Refusal | undefined> {
    if (!all) return UNREADABLE_REPLY;
    for (const facts of all) {
      if (this.owners && (await this.isForeign(this.owners, facts, this.a2a.isSend && !isError))) return FOREIGN_REPLY;
    }
    return undefined;
  }

  /** A task that the request named has been checked, and never becomes the caller's by being named. */
  private async isForeign(owners: Owners, { taskId, contextId }: Facts, mayClaim: boolean): Promise<boolean> {
    if (taskId !== undefined && this.namedTasks.has(taskId)) return false;
    const unchecked = [
      ...things("task", taskId === this.lastTask ? undefined : taskId),
      ...things("context", contextId === this.lastContext ? undefined : contextId),
    ];
    // Looking first keeps a new task in another's context from becoming the caller's.
    if ((await owners.look(unchecked)).includes("foreign")) return true;
    if (mayClaim && (await owners.claim(unchecked)).includes("foreign")) return true;
    this.lastTask = taskId ?? this.lastTask;
    this.lastContext = contextId ?? this.lastContext;
    return false;
  }
}
