// A task belongs to the caller who started it: what a request may name, and what a reply makes the caller's.
import type { GateConfig } from "../../config/config.js";
import { Owners, type Thing } from "../../store/owners.js";
import type { Store } from "../../store/store.js";
import { type GateCall, verifiedCaller } from "../call.js";
import { GATE_REASONS, Stop, stop } from "../refusal.js";
import type { Facts } from "./reply-facts.js";

const things = (kind: Thing["kind"], ...ids: (string | undefined)[]): Thing[] =>
  ids.flatMap((id) => (id === undefined ? [] : [{ kind, id }]));

export class Ownership {
  readonly owners: Owners;
  private readonly namedTasks = new Set<string>();
  private lastTask: string | undefined;
  private lastContext: string | undefined;

  constructor(
    private readonly call: GateCall,
    store: Store,
  ) {
    const { issuer, subject, tenant } = verifiedCaller(call);
    const owner = JSON.stringify(tenant === undefined ? { issuer, subject } : { issuer, tenant });
    this.owners = new Owners(store, call.name, owner, (call.config.gate as GateConfig).idleMs);
  }

  /** A foreign task and an unknown one get the same answer. */
  async checkTasks(ids: readonly string[]): Promise<void> {
    const unchecked = ids.filter((id) => !this.namedTasks.has(id));
    for (const id of unchecked) this.namedTasks.add(id);
    if ((await this.owners.look(things("task", ...unchecked))).every((standing) => standing === "own")) return;
    // JSON-RPC agents send their errors with 200, and clients look for them there.
    const httpStatus = this.call.labels.a2a_binding === "jsonrpc" ? 200 : 404;
    throw new Stop({ ...GATE_REASONS.task_not_found, httpStatus, reason: "task_not_found", message: "Task not found" });
  }

  async checkContext(id: string, isSend: boolean): Promise<void> {
    const mayChoose = this.call.target?.clientContexts !== false;
    const [standing] = await this.owners[isSend && mayChoose ? "claim" : "look"](things("context", id));
    if (standing === "foreign" || (standing === "unknown" && isSend)) {
      throw stop(
        "foreign_context",
        "This context id is not yours. Leave it out, and the agent will start a new context.",
      );
    }
    this.lastContext = id;
  }

  async isDuplicate(messageId: string): Promise<boolean> {
    return (await this.owners.claim(things("message", messageId)))[0] !== "new";
  }

  /** Whether the reply has said enough of its task for the rest of it to be of no concern. */
  isSettledBy({ taskId, contextId }: Facts): boolean {
    return taskId !== undefined && (contextId !== undefined || this.namedTasks.has(taskId) || taskId === this.lastTask);
  }

  /** Only the reply to a send creates ownership, and never of a task that the request named. */
  async judgeReply({ taskId, contextId }: Facts, mayClaim: boolean): Promise<void> {
    if (taskId !== undefined && this.namedTasks.has(taskId)) return;
    const unchecked = [
      ...things("task", taskId === this.lastTask ? undefined : taskId),
      ...things("context", contextId === this.lastContext ? undefined : contextId),
    ];
    // Looking first keeps a new task in another's context from becoming the caller's.
    const standings = await this.owners.look(unchecked);
    const isForeign =
      standings.includes("foreign") || (mayClaim && (await this.owners.claim(unchecked)).includes("foreign"));
    if (isForeign) {
      throw stop("reply_withheld", "The agent answered with a task or context that is not yours. Send a new message.");
    }
    this.lastTask = taskId ?? this.lastTask;
    this.lastContext = contextId ?? this.lastContext;
  }
}
