// What a server says of tasks. Each message is known by its shape, since it can come on any of the caller's streams.
import type { Excerpt } from "../../../envelope/excerpt.js";
import { mcpError } from "../../../mcp/errors.js";
import { mayBeginTask } from "../../../mcp/methods.js";
import { isTaskList, newTaskIdOf, tasksNamedBy } from "../../../mcp/replies.js";
import { DROPPED, type Edit, type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../../decision.js";
import type { Demand, Document } from "../../reply/judge.js";
import { storeFailed } from "../../services.js";
import type { Deciding } from "../../step.js";
import { editingDemand } from "../demands.js";
import type { CallOrigin } from "../pending-call.js";
import type { McpMessage, McpReader, McpStep } from "../reader.js";
import { isModern } from "../tool-result.js";
import type { CallerTasks } from "./caller-tasks.js";
import { mayNameTasks, ownList } from "./list.js";
import { takesInput } from "./origin.js";
import { FOREIGN_REPLY, invalidParamsJson, NO_INPUT, NO_SUCH_PAGE } from "./refusals.js";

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
    if (!this.holdsReply) return editingDemand(this.mcp.call);
    const { config } = this.mcp.call;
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
    return root.objects.some(needsLook) ? this.judge(message) : undefined;
  }

  private async judge({ document, answer }: McpMessage): Promise<Refusal | Edit | undefined> {
    const { root, isEvent, hasPassed } = document;
    for (const message of root.objects) {
      const judging = this.judgeOne(document, message, message === answer?.reply);
      const decision = await judging.catch((error) => storeFailed(this.mcp.call.services, error));
      if (decision?.kind === "edit") return message === root ? decision : UNREADABLE_REPLY;
      if (decision) return isEvent && message === root && !hasPassed ? this.inStream(message, decision) : decision;
    }
    return undefined;
  }

  private async judgeOne(document: Document, message: Excerpt, isAnswer: boolean): Promise<Refusal | Edit | undefined> {
    const page = await this.judgePage(document, message, isAnswer);
    return page ?? ((await this.begin(message, isAnswer)) ? this.judgeNews(message) : FOREIGN_REPLY);
  }

  /** The rest of a stream is still the caller's, and on HTTP+SSE it is the whole session. */
  private inStream(message: Excerpt, refusal: Refusal): Refusal | Edit {
    const { call, session } = this.mcp;
    const rpcId = message.get("id")?.json;
    // One that waits for a task's result is told why none will come.
    if (message.get("method")) return refusal === NO_INPUT && call.method === "tasks/result" ? refusal : DROPPED;
    if (!session.mayOpenOldTransport || rpcId === undefined) return refusal;
    return { kind: "edit", json: mcpError(call.labels.mcp_version ?? "none", refusal.failure, rpcId) };
  }

  /** Undefined unless the message answers `tasks/list`. With no store, lists are not filtered. */
  private async judgePage(
    document: Document,
    message: Excerpt,
    isAnswer: boolean,
  ): Promise<Refusal | Edit | undefined> {
    const { config, services, method } = this.mcp.call;
    const isList = isTaskList(message);
    if (!services.store || !(isList || message.get("error"))) return undefined;
    if (!isList) {
      // The server's error can quote its own cursor.
      const isLaterPage = (await this.takeOrigin(message, isAnswer))?.method === "tasks/list";
      return isLaterPage ? { kind: "edit", json: invalidParamsJson(NO_SUCH_PAGE, message.get("id")?.json) } : undefined;
    }
    // Outside a session, no other call's answer can come in place of an extension's.
    if (isAnswer && mayBeginTask(method) && this.mcp.session.key === undefined) return undefined;
    if ((document.heldBytes ?? Infinity) > config.maxBodyBytes) return tooLargeReply(config.maxBodyBytes);
    if (this.mcp.session.isOldTransport) await this.takeOrigin(message, isAnswer);
    const json = await document.json();
    if (!json) return UNREADABLE_REPLY;
    const isPage = this.holdsReply || mayNameTasks(json);
    return isPage ? { kind: "edit", json: await ownList(this.tasks, services.store, json) } : undefined;
  }

  /**
   * Of the request that this message answers. Its word comes first, since a client that gives two open calls the same
   * id can make a server answer one on the other's stream.
   */
  private async takeOrigin(message: Excerpt, isAnswer: boolean): Promise<CallOrigin | undefined> {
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
