// Tells a client that listens when its own list of tools or prompts has changed, which the server cannot know.
//
// Envoy takes no event from the gate before the server's first byte, and a GET can be silent for long. So such a stream
// is ended, and the GET that replaces it is answered with the notice alone. The client then opens a third.
import { setTimeout as sleep } from "node:timers/promises";
import { fullDigestOf } from "../../base/digest.js";
import { GRPC } from "../../envelope/error-reply.js";
import { withMember } from "../../envelope/json-text.js";
import { listenOf } from "../../mcp/listen.js";
import type { StreamName } from "../../store/ended-streams.js";
import type { GateCall } from "../call.js";
import { DROPPED, type Edit, type Refusal } from "../decision.js";
import { OWN_STREAM_HEADERS } from "../reply/event-outlet.js";
import type { Demand } from "../reply/judge.js";
import { canBeCut } from "../standing.js";
import type { Deciding, StandingStream } from "../step.js";
import { editingDemand } from "./demands.js";
import { CHANGING_LISTS, type ChangingList, type ListState, listStateOf } from "./list-state.js";
import type { McpMessage, McpReader, McpRequest, McpStep } from "./reader.js";
import { needsSeal } from "./session-sealed.js";

/** By then the other replicas have the change too, and the client may ask any of them for its list. */
const SETTLE_MS = 1000;
/** How long a new stream waits for what the last one left. A slow store holds it up no longer. */
const TAKE_OVER_MS = 1000;
/** The official servers send a comment every 15 s. */
const FIRST_BYTE_MS = 20_000;

/** Differs from every list. */
const OUTDATED = "0".repeat(16);
const UNREAD: ListState = { tools: OUTDATED, prompts: OUTDATED };
const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

/** How a state is kept between two streams. */
const STATE_TEXT = /^lists\.(?<tools>[\da-f]{16})\.(?<prompts>[\da-f]{16})$/;
const textOf = ({ tools, prompts }: ListState): string => `lists.${tools}.${prompts}`;

function stateIn(text: string | undefined): ListState | undefined {
  const { tools, prompts } = STATE_TEXT.exec(text ?? "")?.groups ?? {};
  return tools && prompts ? { tools, prompts } : undefined;
}

/** It is sent as a refusal is. The reason becomes the log's `response_code_details`. */
const NOTICE_ALONE = { reason: "list_changed", message: "", httpStatus: 200, rpcCode: 0, grpcStatus: GRPC.UNAVAILABLE };

export function listChanges(mcp: McpReader): McpStep | undefined {
  const { method, labels } = mcp.call;
  const isListening = method === "stream" || (method === "subscriptions/listen" && labels.rpc_id !== undefined);
  return isListening && canBeCut(mcp.call) ? new ListChanges(mcp) : undefined;
}

class ListChanges implements McpStep {
  readonly readsBody: boolean;
  readonly readsReply: boolean;
  private readonly isGet: boolean;
  private asked: readonly ChangingList[] = [];
  /** The call as the config in force reads it. */
  private now: GateCall;
  private present = UNREAD;
  /** The state that the client has been told of. */
  private known = UNREAD;
  private stream: StandingStream | undefined;
  private beganAt = 0;
  private isAcknowledged = false;
  private outlastsServer = false;
  /** The next stream is to get `known`. */
  private mustLeaveKnown = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly mcp: McpReader) {
    this.isGet = mcp.call.method === "stream";
    this.readsBody = !this.isGet;
    this.readsReply = !this.isGet;
    this.now = mcp.call;
  }

  async admit({ body }: McpRequest): Promise<Refusal | undefined> {
    const { call, progress, session } = this.mcp;
    const listen = this.isGet ? undefined : await listenOf(body);
    // A GET that resumes a call is that call's own stream.
    this.asked = CHANGING_LISTS.filter((list) => (this.isGet ? !progress.resumesCall : listen?.[`${list}ListChanged`]));
    if (this.asked.length === 0) return undefined;
    this.present = listStateOf(this.now);
    this.known = this.present;
    // A new stream of HTTP+SSE is a new session.
    if (session.isOldTransport || call.signal.aborted) return undefined;
    const taking = call.services.attempt(this.takeOver());
    call.signal.addEventListener("abort", () => call.services.attempt(taking.then(() => this.leaveKnown())));
    await Promise.race([taking, sleep(TAKE_OVER_MS, undefined, { ref: false })]);
    if (!this.isGet || this.changed.length === 0) return undefined;
    await sleep(Math.max(0, call.services.openCalls.changedAt + SETTLE_MS - performance.now()));
    return this.changed.length > 0 ? this.noticeAlone() : undefined;
  }

  beginReply(): Demand | undefined {
    return this.isGet || this.asked.length === 0 ? undefined : editingDemand(this.mcp.call);
  }

  beginStanding(stream: StandingStream): void {
    this.stream = stream;
    this.beganAt = Date.now();
    this.mustLeaveKnown = this.asked.length > 0;
    this.review();
  }

  read({ document }: McpMessage): Deciding<Edit> {
    if (this.isGet || this.asked.length === 0) return undefined;
    if (this.outlastsServer) return document.root.get("result") && DROPPED;
    const isAcknowledgement = !this.isAcknowledged && document.root.get("method")?.value === ACKNOWLEDGED;
    return isAcknowledgement ? document.json().then((json) => this.acknowledge(json)) : undefined;
  }

  judgeAgain(now: GateCall): undefined {
    this.now = now;
    if (this.asked.length === 0) return;
    const before = this.present;
    this.present = listStateOf(now);
    // The client may fetch a list at any time, so it is also told of a change that is taken back.
    for (const list of this.asked.filter((each) => before[each] !== this.present[each])) {
      this.known = { ...this.known, [list]: OUTDATED };
      this.review();
    }
  }

  private get changed(): ChangingList[] {
    return this.asked.filter((list) => this.known[list] !== this.present[list]);
  }

  /**
   * The same for a stream and the one that replaces it. One caller's clients with no session share it, so one can miss
   * a notice if another connects while its GET is being replaced.
   */
  private get name(): StreamName {
    const { call, session } = this.mcp;
    const parts = [call.name, call.path, call.principal.key, session.id, call.method, this.asked];
    return { owner: call.principal.key, key: fullDigestOf(parts) };
  }

  /** A client takes only the notices that a listen's acknowledgement names, and only after it. */
  private acknowledge(json: string | undefined): Edit | undefined {
    this.isAcknowledged = true;
    if (json === undefined) return undefined;
    const honoured = Object(JSON.parse(json).params?.notifications);
    // The official TypeScript server ends a listen at once if it honours no part of it.
    this.outlastsServer = Object.keys(honoured).length === 0 && this.stream?.outlastBackend() === true;
    const flags = this.asked.map((list) => `${list}ListChanged`).filter((flag) => honoured[flag] !== true);
    const edited = flags.reduce((ack, flag) => withMember(ack, ["params", "notifications", flag], "true"), json);
    return flags.length > 0 ? { kind: "edit", json: edited } : undefined;
  }

  private async takeOver(): Promise<void> {
    const { headers, services } = this.mcp.call;
    const carried = stateIn(headers.get("last-event-id"));
    const left = carried ?? stateIn(await services.endedStreams.take(this.name, textOf(this.known)));
    if (!left) return;
    this.known = left;
    this.mustLeaveKnown = true;
    this.review();
  }

  private async leaveKnown(): Promise<void> {
    if (!this.mustLeaveKnown || this.mcp.session.isOldTransport) return;
    await this.mcp.call.services.endedStreams.leave(this.name, textOf(this.known));
    this.mustLeaveKnown = false;
  }

  /** Each further change starts the wait again. */
  private review(): void {
    const { stream } = this;
    const { services, signal } = this.mcp.call;
    clearTimeout(this.timer);
    if (!stream || signal.aborted || this.changed.length === 0) return;
    this.timer = setTimeout(() => services.attempt(this.tell(stream)).then(() => this.review()), SETTLE_MS).unref();
  }

  private async tell(stream: StandingStream): Promise<void> {
    if (this.mcp.call.signal.aborted || (!this.isGet && !this.isAcknowledged)) return;
    const add = (json: string): boolean => stream.add(json) || (!this.isReplaceable && stream.addLater(json));
    if (this.changed.every((list) => add(this.notice(list)))) {
      this.known = this.present;
    } else if (this.mayEnd) {
      await this.leaveKnown();
      stream.end();
    }
  }

  /** No official client listens again by itself, and an HTTP+SSE session ends with its stream. */
  private get isReplaceable(): boolean {
    return this.isGet && !this.mcp.session.isOldTransport;
  }

  /** With no store, another replica would not know what it owes, so the server's first byte is worth waiting for. */
  private get mayEnd(): boolean {
    const { call, session } = this.mcp;
    if (!this.isReplaceable) return false;
    // A session that is sealed with this process's own key can come back nowhere else.
    const isBoundHere = session.id !== undefined && needsSeal(call) && !this.now.config.gate?.sealKey;
    return call.services.store !== undefined || isBoundHere || Date.now() - this.beganAt > FIRST_BYTE_MS;
  }

  private notice(list: ChangingList): string {
    const json = JSON.stringify({ jsonrpc: "2.0", method: `notifications/${list}/list_changed` });
    const id = String(this.mcp.call.labels.rpc_id);
    return this.isGet ? json : withMember(json, ["params", "_meta", "io.modelcontextprotocol/subscriptionId"], id);
  }

  private noticeAlone(): Refusal {
    const { call, session } = this.mcp;
    // Some clients forget their place in the server's events with a stream that has no id.
    let place = call.headers.get("last-event-id");
    // Nothing tells apart one caller's clients that have no session. So one that has been told carries its state, or it
    // would come back for what another's stream has left.
    if (session.id === undefined && (place === undefined || stateIn(place))) {
      place = textOf(this.present);
      this.mustLeaveKnown = false;
    }
    const id = place === undefined ? "" : `id: ${place}\n`;
    const json = this.changed.map((list) => `event: message\n${id}data: ${this.notice(list)}\n\n`).join("");
    this.known = this.present;
    return { kind: "refusal", failure: NOTICE_ALONE, json, headers: OWN_STREAM_HEADERS, isRoutine: true };
  }
}
