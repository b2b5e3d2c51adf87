// What a server says of tasks. Each message is known by its shape, since it can come on any of the caller's streams.
import type { Excerpt } from "../../../envelope/excerpt.js";
import { mayBeginTask } from "../../../mcp/methods.js";
import { isTaskList, newTaskIdOf, tasksNamedBy } from "../../../mcp/replies.js";
import { type Edit, type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../../decision.js";
import { type Demand, type Document, HOLD_BYTES } from "../../reply/judge.js";
import { holdingLimit } from "../../room.js";
import type { Deciding } from "../../step.js";
import type { Origin } from "../pending-call.js";
import type { McpMessage, McpReader, McpStep } from "../reader.js";
import { isModern } from "../tool-result.js";
import type { CallerTasks } from "./caller-tasks.js";
import { ownList } from "./list.js";
import { takesInput } from "./origin.js";
import { FOREIGN_REPLY, invalidParamsJson, NO_INPUT, NO_SUCH_PAGE } from "./refusals.js";

const DROPPED: Edit = { kind: "edit", json: "" };

const isAboutTasks = (message: Excerpt): boolean => isTaskList(message) || tasksNamedBy(message).length > 0;

export class TaskReplies implements McpStep {
  readonly readsReply = true;
  readonly holdsReply: boolean;

  constructor(
    private readonly mcp: McpReader,
    private readonly tasks: CallerTasks,
  ) {
    this.holdsReply = mcp.call.method === "tasks/list";
  }

  /** A stream that resumes this one needs the origin too. */
  admit(): undefined {
    const { progress } = this.mcp;
    const { origin } = this.tasks;
    if (progress.pending && origin) progress.pending = { origin, ...progress.pending };
  }

  /** An error page for a list could quote a task, so it keeps only its status. */
  beginReply(status: number): Demand {
    const { config } = this.mcp.call;
    if (!this.holdsReply) return { holdBytes: HOLD_BYTES, maxBytes: holdingLimit(config), text: "pass", edits: true };
    const text = status === 200 ? "withhold" : "drop";
    return { holdBytes: config.maxBodyBytes, maxBytes: config.maxBodyBytes, text, edits: true };
  }

  /** A result passes once the tasks that it has named are the caller's. The server's own messages name theirs anywhere. */
  async mayPassEarly(start: McpMessage): Promise<Refusal | boolean> {
    const { root, hasPassed } = start.document;
    const mustBeWhole = (message: Excerpt): boolean =>
      message.get("params") !== undefined || isTaskList(message) || newTaskIdOf(message) !== undefined;
    if (!hasPassed && root.objects.some(mustBeWhole)) return false;
    const decision = await this.read(start);
    return decision?.kind === "refusal" ? decision : decision === undefined;
  }

  read(message: McpMessage): Deciding<Refusal | Edit> {
    const { root } = message.document;
    const mayBePageError = this.mcp.call.method === "stream" || this.holdsReply;
    const needsLook = (each: Excerpt): boolean => isAboutTasks(each) || (mayBePageError && !!each.get("error"));
    return this.judgeResumed() ?? (root.objects.some(needsLook) ? this.judge(message) : undefined);
  }

  /** After the request step's, which brings the caller's tasks up to date. */
  judgeAgain(): Refusal | undefined {
    return this.judgeResumed();
  }

  private judgeResumed(): Refusal | undefined {
    const { pending } = this.mcp.progress;
    const isAboutTask = this.mcp.isResuming && pending?.method.startsWith("tasks/");
    return isAboutTask && pending?.origin ? this.tasks.refusalFor(pending.origin) : undefined;
  }

  private async judge({ document, answer }: McpMessage): Promise<Refusal | Edit | undefined> {
    const { root, isEvent, hasPassed } = document;
    for (const message of root.objects) {
      const isAnswer = message === answer?.reply;
      const page = await this.judgePage(document, message, isAnswer);
      if (page) return message === root ? page : UNREADABLE_REPLY;
      const refusal = (await this.begin(message, isAnswer)) ? await this.judgeNews(message) : FOREIGN_REPLY;
      if (!refusal) continue;
      // The rest of the stream is still the caller's. One that waits for a task's result is told why none will come.
      const isAwaited = !message.get("method") || (refusal === NO_INPUT && this.mcp.call.method === "tasks/result");
      return isEvent && message === root && !hasPassed && !isAwaited ? DROPPED : refusal;
    }
    return undefined;
  }

  /** Undefined unless the message answers `tasks/list`. With no store, lists are not filtered. */
  private async judgePage(
    document: Document,
    message: Excerpt,
    isAnswer: boolean,
  ): Promise<Refusal | Edit | undefined> {
    const { config, services } = this.mcp.call;
    const isList = isTaskList(message);
    if (!services.store || !(isList || message.get("error"))) return undefined;
    if (!isList) {
      // The server's error can quote its own cursor.
      const isLaterPage = (await this.takeOrigin(message, isAnswer))?.method === "tasks/list";
      return isLaterPage ? { kind: "edit", json: invalidParamsJson(NO_SUCH_PAGE, message.get("id")?.json) } : undefined;
    }
    if ((document.heldBytes ?? Infinity) > config.maxBodyBytes) return tooLargeReply(config.maxBodyBytes);
    if (this.mcp.session.isOldTransport) await this.takeOrigin(message, isAnswer);
    const json = await document.json();
    return json ? { kind: "edit", json: await ownList(this.tasks, services.store, json) } : UNREADABLE_REPLY;
  }

  /**
   * Of the request that this message answers. Its word comes first, since a client that gives two open calls the same
   * id can make a server answer one on the other's stream.
   */
  private async takeOrigin(message: Excerpt, isAnswer: boolean): Promise<Origin | undefined> {
    const rpcId = message.get("id")?.value;
    const announced = await this.tasks.announced(rpcId);
    if (announced) await this.tasks.withdraw(rpcId);
    return announced ?? (isAnswer ? this.mcp.progress.pending?.origin : undefined);
  }

  /** Records the task that this message begins, if any. False if its id is taken. */
  private async begin(message: Excerpt, isAnswer: boolean): Promise<boolean> {
    const id = newTaskIdOf(message);
    // Before 2026-07-28 a server leaves `resultType` to the tool.
    if (id === undefined || (message.get("result", "content") && !isModern(this.mcp.call))) return true;
    const origin = await this.takeOrigin(message, isAnswer && mayBeginTask(this.mcp.progress.pending?.method));
    return !origin || !mayBeginTask(origin.method) || this.tasks.begin(id, origin);
  }

  private async judgeNews(message: Excerpt): Promise<Refusal | undefined> {
    const { tasks } = this;
    const method = message.get("method")?.value;
    const isQuestion = method !== undefined && method !== "ping" && message.get("id") !== undefined;
    // A task may be unknown because its record is still to be made. Only a call's own stream shows whose it will be.
    const mustBeOwn = method !== undefined && !message.get("id") && !mayBeginTask(this.mcp.progress.pending?.method);
    for (const id of tasksNamedBy(message)) {
      const origin = await tasks.originOf(id);
      if (!origin && (mustBeOwn || (await tasks.isAnothers(id)))) return FOREIGN_REPLY;
      if (origin && isQuestion && !takesInput(tasks.now, origin)) return NO_INPUT;
      const refusal = origin && id !== newTaskIdOf(message) && tasks.refusalFor(origin);
      if (refusal) return refusal;
    }
    return undefined;
  }
}
