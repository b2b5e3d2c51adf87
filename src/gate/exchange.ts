// Between Envoy and the steps: turns Envoy's messages about one request into calls of them, and decisions into answers.
import type { Config } from "../config/config.js";
import { type Protocol, PUBLIC_METHODS } from "../contract/names.js";
import { MAX_RETRIES_HEADER } from "../contract/processors.js";
import type {
  Answer,
  Exchange,
  Forwarded,
  Headers,
  Line,
  Pairs,
  Push,
  RequestHead,
  ResponseExchange,
  Scalar,
  Scalars,
} from "../extproc/exchange.js";
import { NO_BODY } from "../label/labelling.js";
import { a2aSteps } from "./a2a/steps.js";
import { ERROR_EVENTS, errorJson, refusalReply, replayReply } from "./answers.js";
import { type GateCall, gateCallOf } from "./call.js";
import { type Change, NO_ROOM, type Refusal, type Replay, refuse, type Stop } from "./decision.js";
import { awaitsEvents, isDuplexFromStart } from "./duplex.js";
import { type Connection, Ending } from "./ending.js";
import { Intake } from "./intake.js";
import { mcpSteps } from "./mcp/steps.js";
import type { OpenCall } from "./open-calls.js";
import { EventOutlet, EventQueue, eventText, isEventStream } from "./reply/event-outlet.js";
import { encodingOf, Reply } from "./reply/reply.js";
import { type Services, storeFailed } from "./services.js";
import { canBeCut, isStanding, RENEWED, STOPPING } from "./standing.js";
import type { StepRunner } from "./step-runner.js";
import { toolInMetrics } from "./tool-monitor.js";

const STEPS: Readonly<Record<Protocol, (call: GateCall) => StepRunner>> = { a2a: a2aSteps, mcp: mcpSteps };

/** A retry by Envoy would run the call again, unseen. */
const NO_RETRIES: Pairs = [[MAX_RETRIES_HEADER, "0"]];
const UNCOMPRESSED: Pairs = [["accept-encoding", "identity"]];

/** Once replies have waited this long for room, new calls are refused, since theirs might wait until Envoy gives up. */
const MAX_DELAY_MS = 2000;

const MISCONFIGURED = refuse(
  "misconfigured",
  "The gateway's gate is set up wrongly. Its operator must put it after the label filter, forward the waybill " +
    "namespace, and set request_body_mode: BUFFERED and response_body_mode: STREAMED.",
);

/** No route takes a CONNECT, so none has turned the gate off for it. */
const NO_TUNNEL: Refusal = {
  kind: "refusal",
  failure: { ...refuse("invalid_request", "The gateway opens no tunnels.").failure, httpStatus: 404 },
  isRoutine: true,
};

function isStop(result: Answer | Stop): result is Stop {
  return "kind" in result;
}

export class GateExchange implements Exchange, Connection {
  readonly response: ResponseExchange = {
    headers: (headers, ends) => this.answer(() => this.replyHeaders(headers, ends)),
    chunk: (bytes, ends) => this.answer(() => this.replyChunk(bytes, ends)),
    trailers: (trailers) => this.answer(() => this.replyTrailers(trailers)),
    stopping: () => this.ending?.endStanding(STOPPING),
    mayLeave: (lastChance) =>
      this.isAdmitted && !this.canBeCut && this.reply?.isClear !== false && this.steps.mayLeave(lastChance),
  };
  line: Line | undefined;
  outlet: EventOutlet | undefined;
  private requestHeaders: Headers = new Map();
  private call: GateCall | undefined;
  private runner: StepRunner | undefined;
  private ending: Ending | undefined;
  private isAdmitted = false;
  private hasReplyHead = false;
  /** The client gets only what the gate pushes. */
  private isDuplex = false;
  /** Undefined for a response that is not read. */
  private reply: Reply | undefined;
  private queue: EventQueue | undefined;
  private readonly open: OpenCall;
  private readonly intake: Intake;
  private readonly sentNotes = new Map<string, Scalar | undefined>();
  /** The work on Envoy's latest message. */
  private working: Promise<unknown> = Promise.resolve();

  constructor(
    private config: Config,
    private readonly services: Services,
    askForTime: () => void,
  ) {
    this.open = services.openCalls.open((inForce) => {
      // Before the call is read, the new config simply takes the place of the old.
      this.config = inForce;
      this.ending?.judgeAgain(inForce);
    });
    this.intake = new Intake(services.reading, askForTime);
  }

  connect(line: Line): void {
    this.line = line;
  }

  headers(head: RequestHead, forwarded: Forwarded): Promise<Answer> {
    this.requestHeaders = head.headers;
    this.call = gateCallOf(this.config, this.services, head.headers, forwarded, this.open.signal);
    return this.answer(() => this.checkHead(head, forwarded));
  }

  body(bytes: Uint8Array, trailersFollow: boolean): Promise<Answer> {
    // Admission can wait for the store or an issuer, and replies must not wait with it.
    this.intake.end();
    // An Envoy that allows no mode override also sends the bodies that no step reads.
    return this.answer(async () => (this.isAdmitted ? { last: false } : this.admit(bytes, trailersFollow)));
  }

  makeRoom(bytes: number): Promise<void> {
    return this.intake.begin(bytes, this.reply);
  }

  overloaded(): Answer {
    return this.refused(NO_ROOM);
  }

  trailers(): Promise<Answer> {
    return this.answer(async () => {
      const admission = this.isAdmitted ? undefined : await this.admit(NO_BODY, false);
      return admission && isStop(admission) ? admission : { last: !this.needsReply };
    });
  }

  /** A client can leave while its request is being admitted, and what that began must still be finished. */
  closed(): void {
    this.open.close();
    this.intake.close();
    const finish = async (): Promise<void> => {
      this.reply?.close();
      if (this.isAdmitted) await this.steps.finish(this.ending?.cutBy !== undefined);
    };
    this.services.attempt(this.working.then(finish));
  }

  private get steps(): StepRunner {
    if (this.runner) return this.runner;
    throw new Error("Envoy sent no request headers; set request_header_mode: SEND on the gate's filter");
  }

  private get canBeCut(): boolean {
    return this.call !== undefined && canBeCut(this.call);
  }

  private get needsReply(): boolean {
    return this.steps.readsReply || this.canBeCut;
  }

  private get isOverloaded(): boolean {
    const { reading, budget } = this.services;
    const { readsReply, holdsReply } = this.steps;
    return (readsReply && reading.delayMs > MAX_DELAY_MS) || (holdsReply && budget.delayMs > MAX_DELAY_MS);
  }

  private async checkHead({ continues, buffered }: RequestHead, forwarded: Forwarded): Promise<Answer | Stop> {
    const { call } = this;
    if (!call && this.requestHeaders.get(":method") === "CONNECT") return NO_TUNNEL;
    if (!call || !buffered || !forwarded.streamsResponse) return MISCONFIGURED;
    if (PUBLIC_METHODS[call.protocol].includes(call.method)) return { last: true };
    this.runner = STEPS[call.protocol](call);
    this.ending = new Ending(call, this.runner, forwarded, this);
    const refusal = await this.runner.checkHead();
    if (refusal) return refusal;
    if (this.isOverloaded) return NO_ROOM;

    const awaitsBody = continues && this.runner.readsBody;
    const admission = awaitsBody ? { last: false } : await this.admit(NO_BODY, false);
    if (isStop(admission)) return admission;
    const set = [...(call.isWrite ? NO_RETRIES : []), ...(this.runner.readsReply ? UNCOMPRESSED : [])];
    const skipsBody = continues && !awaitsBody;
    const { remove = [], tokens, last } = admission;
    const bodyMode = !continues && this.line?.allowsDuplex && isDuplexFromStart(call) ? this.beginDuplex() : undefined;
    return { set: set.concat(admission.set ?? []), remove, tokens, skipsBody, bodyMode, last };
  }

  private async admit(bytes: Uint8Array, trailersFollow: boolean): Promise<Answer | Stop> {
    const decision = this.ending?.cutBy ?? (await this.steps.admit(bytes));
    if (decision.kind !== "change") return this.ending?.cutBy ?? decision;
    this.isAdmitted = true;
    this.ending?.admitted();
    const { set = [], remove = [], tokens, body } = decision;
    const length: Pairs = body ? [["content-length", String(body.length)]] : [];
    return { set: [...set, ...length], remove, tokens, body, last: !this.needsReply && !trailersFollow };
  }

  private async replyHeaders(headers: Headers, ends: boolean): Promise<Answer | Stop> {
    const { call } = this;
    // Envoy's own error, for a request that never got through.
    if (!this.isAdmitted || !call) return { last: true };
    this.hasReplyHead = true;
    const change = this.steps.readsReply ? await this.readReplyHead(call, headers, ends) : undefined;
    if (change?.kind === "refusal") return change;
    const { set = [], remove = [] } = change ?? {};
    const isRead = this.reply?.isReadable === true;
    if (ends || !this.canBeCut) return { set, remove, last: ends || !isRead };
    if (!isRead) this.reply = void this.reply?.close();
    this.openOutlet(call, headers);
    if (this.isDuplex) return { set, remove, last: false };
    const bodyMode = this.outlet ? this.beginDuplex() : isRead ? undefined : "none";
    return { set, remove, bodyMode, last: false };
  }

  private beginDuplex(): "duplex" {
    this.isDuplex = true;
    return "duplex";
  }

  private push({ body, notes, ends }: Push): void {
    if (this.outlet) this.outlet.pass(body, notes, ends);
    else this.line?.push({ body, notes, ends });
  }

  private async readReplyHead(call: GateCall, headers: Headers, ends: boolean): Promise<Change | Refusal> {
    const status = Number(headers.get(":status"));
    const head = await this.steps.checkReplyHead(status, headers);
    if (head?.kind === "refusal") return head;
    const reply = new Reply(call, headers, this.steps.beginReply(status));
    this.reply = reply;
    const decision = ends ? await reply.endInTrailers(headers) : reply.checkHead();
    if (decision?.kind === "refusal") return decision;
    const { set = [], remove = [] } = decision ?? head ?? {};
    return { kind: "change", set: [...reply.newHeaders, ...set], remove: [...reply.staleHeaders, ...remove] };
  }

  /** Sets `outlet` if the gate will be able to send events of its own. */
  private openOutlet(call: GateCall, headers: Headers): void {
    if (headers.get(":status") !== "200" || !isEventStream(headers) || !awaitsEvents(call)) return;
    const isPlain = this.reply?.isDecoded || encodingOf(headers) === "identity";
    if (isPlain && this.line?.allowsDuplex) this.outlet = new EventOutlet(this.line, call.headers.get("last-event-id"));
    const { outlet } = this;
    if (isStanding(call)) {
      if (!outlet && isPlain && this.reply) this.queue = new EventQueue();
      this.steps.beginStanding({
        add: (json) => outlet?.add(eventText("message", json)) === true,
        addLater: (json) => this.queue?.add(eventText("message", json)) === true,
        outlastBackend() {
          outlet?.outlastBackend(call.signal);
          return outlet !== undefined;
        },
        end: () => this.ending?.endStanding(RENEWED),
      });
    }
  }

  private async replyChunk(bytes: Uint8Array, ends: boolean): Promise<Answer | Stop> {
    if (!this.hasReplyHead) {
      throw new Error("Envoy sent no response headers; set response_header_mode: SEND on the gate's filter");
    }
    if (this.outlet) this.outlet.hasBegun = true;
    await this.makeRoom(bytes.length);
    const decision = await this.reply?.pass(bytes, ends);
    if (decision?.kind === "refusal") return decision;
    const last = ends && !this.outlet?.outlastsBackend;
    if (this.isDuplex) this.push({ body: decision?.body ?? bytes, notes: this.newNotes(), ends: last });
    return { body: this.queue?.pass(decision?.body ?? bytes) ?? decision?.body, last };
  }

  private async replyTrailers(trailers: Headers): Promise<Answer | Stop> {
    const decision = await this.reply?.endInTrailers(trailers);
    if (decision?.kind === "refusal") return decision;
    return { set: decision?.set ?? [], remove: decision?.remove ?? [], last: true };
  }

  private answer(work: () => Promise<Answer | Stop>): Promise<Answer> {
    const answering = work()
      .catch((error) => storeFailed(this.services, error))
      .then((result) => (isStop(result) ? this.stop(result) : { notes: this.newNotes(), ...result }));
    const endTurn = (): void => this.intake.end();
    this.working = answering.then(endTurn, endTurn);
    return answering;
  }

  private async stop(stop: Stop): Promise<Answer> {
    await this.runner?.stopped(stop);
    return stop.kind === "replay" ? this.replayed(stop) : this.refused(stop);
  }

  private replayed(replay: Replay): Answer {
    if (this.call) this.services.monitor.count("replays", this.call);
    return { notes: this.newNotes(), localReply: replayReply(replay, this.requestHeaders), last: true };
  }

  private refused(refusal: Refusal): Answer {
    const { call } = this;
    const { failure } = refusal;
    if (!refusal.isRoutine) this.services.monitor.refused(call, failure.reason, failure.message);
    const tool = toolInMetrics(call?.target, call?.labels.mcp_toolname);
    if (call && tool && !this.isAdmitted && !refusal.isRoutine)
      this.services.monitor.tools.denied(call.metricName, tool, failure.reason);
    const notes = { ...this.newNotes(), reason: failure.reason };
    const event = call && this.reply?.endWithEvent(ERROR_EVENTS[call.protocol], errorJson(call, refusal));
    // A filter that does not allow duplex may not show the gate the trailers either, and the agent's OK would stand.
    const body = event ?? (this.line?.allowsDuplex ? this.reply?.endWithStatus(failure) : undefined);
    if (!body) return { notes, localReply: refusalReply(call, refusal, this.requestHeaders), last: true };
    if (this.isDuplex) this.push({ body, notes, ends: true });
    return { notes, body, last: false };
  }

  /** Envoy merges them into what it has. */
  newNotes(): Scalars {
    const changed: Record<string, Scalar | undefined> = {};
    for (const [key, value] of Object.entries(this.call?.notes ?? {})) {
      if (this.sentNotes.get(key) === value) continue;
      this.sentNotes.set(key, value);
      changed[key] = value;
    }
    return changed;
  }
}
