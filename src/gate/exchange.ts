// Between Envoy and the steps: turns Envoy's messages about one request into calls of them, and decisions into answers.
import { asErrorEvent, needsErrorAsEvent } from "../a2a/errors.js";
import type { Config } from "../config/config.js";
import { type Protocol, PUBLIC_METHODS } from "../contract/names.js";
import { MAX_RETRIES_HEADER } from "../contract/processors.js";
import { GRPC } from "../envelope/error-reply.js";
import type {
  Answer,
  Exchange,
  Forwarded,
  Headers,
  Pairs,
  RequestHead,
  ResponseExchange,
  Scalar,
  Scalars,
} from "../extproc/exchange.js";
import { NO_BODY } from "../label/labelling.js";
import { localReply } from "../label/local-reply.js";
import { StoreError } from "../store/engine.js";
import { a2aSteps } from "./a2a/steps.js";
import { errorBodyOf, type GateCall, gateCallOf } from "./call.js";
import { NO_ROOM, type Refusal, type Replay, refuse, STORE_DOWN, type Stop } from "./decision.js";
import { Intake } from "./intake.js";
import { mcpSteps } from "./mcp/steps.js";
import type { OpenCall } from "./open-calls.js";
import { Reply } from "./reply/reply.js";
import type { Services } from "./services.js";
import type { StepRunner } from "./step-runner.js";
import { toolInMetrics } from "./tool-monitor.js";

const PROTOCOLS: Readonly<Record<Protocol, { stepsFor(call: GateCall): StepRunner; errorEvent: string }>> = {
  // `errorEvent` is the name of the SSE event in which that protocol's clients look for an error.
  a2a: { stepsFor: a2aSteps, errorEvent: "error" },
  mcp: { stepsFor: mcpSteps, errorEvent: "message" },
};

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

/**
 * Envoy has one way to answer in a backend's place, so a replay is sent as a refusal is, with the stored result as its
 * body. The reason becomes the log's `response_code_details`. The codes reach only a client that claims to speak gRPC.
 */
const REPLAYED = {
  reason: "approval_replayed",
  message: "",
  httpStatus: 200,
  rpcCode: -32600,
  grpcStatus: GRPC.PERMISSION_DENIED,
};

function isStop(result: Answer | Stop): result is Stop {
  return "kind" in result;
}

export class GateExchange implements Exchange {
  readonly response: ResponseExchange = {
    headers: (headers, ends) => this.answer(() => this.replyHeaders(headers, ends)),
    chunk: (bytes, ends) => this.answer(() => this.replyChunk(bytes, ends)),
    trailers: (trailers) => this.answer(() => this.replyTrailers(trailers)),
    mayLeave: (lastChance) => this.isAdmitted && this.reply?.isClear !== false && this.steps.mayLeave(lastChance),
  };
  private requestHeaders: Headers = new Map();
  private call: GateCall | undefined;
  private runner: StepRunner | undefined;
  private isAdmitted = false;
  private reply: Reply | undefined;
  private readonly open: OpenCall;
  private readonly intake: Intake;
  private readonly sentNotes = new Map<string, Scalar | undefined>();
  /** The work on Envoy's latest message. */
  private working: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly config: Config,
    private readonly services: Services,
    askForTime: () => void,
  ) {
    this.open = services.openCalls.open();
    this.intake = new Intake(services.reading, askForTime);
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
      return admission && isStop(admission) ? admission : { last: !this.steps.readsReply };
    });
  }

  /** A client can leave while its request is being admitted, and what that began must still be finished. */
  closed(): void {
    this.open.close();
    this.intake.close();
    const finish = async (): Promise<void> => {
      this.reply?.close();
      if (this.isAdmitted) await this.steps.finish();
    };
    this.services.attempt(this.working.then(finish));
  }

  private get steps(): StepRunner {
    if (this.runner) return this.runner;
    throw new Error("Envoy sent no request headers; set request_header_mode: SEND on the gate's filter");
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
    this.runner = PROTOCOLS[call.protocol].stepsFor(call);
    const refusal = await this.runner.checkHead();
    if (refusal) return refusal;
    if (this.isOverloaded) return NO_ROOM;

    const awaitsBody = continues && this.runner.readsBody;
    const admission = awaitsBody ? { last: false } : await this.admit(NO_BODY, false);
    if (isStop(admission)) return admission;
    const set = [...(call.isWrite ? NO_RETRIES : []), ...(this.runner.readsReply ? UNCOMPRESSED : [])];
    const skipsBody = continues && !awaitsBody;
    return { ...admission, set: set.concat(admission.set ?? []), skipsBody };
  }

  private async admit(bytes: Uint8Array, trailersFollow: boolean): Promise<Answer | Stop> {
    const decision = await this.steps.admit(bytes);
    if (decision.kind !== "change") return decision;
    this.isAdmitted = true;
    const { set = [], remove = [], tokens, body } = decision;
    const length: Pairs = body ? [["content-length", String(body.length)]] : [];
    return { set: [...set, ...length], remove, tokens, body, last: !this.steps.readsReply && !trailersFollow };
  }

  private async replyHeaders(headers: Headers, ends: boolean): Promise<Answer | Stop> {
    const { call } = this;
    // Envoy's own error, for a request that never got through.
    if (!this.isAdmitted || !call) return { last: true };
    const status = Number(headers.get(":status"));
    const head = await this.steps.checkReplyHead(status, headers);
    if (head?.kind === "refusal") return head;
    const judge = this.steps.beginReply(status);
    const reply = new Reply(call, headers, judge);
    this.reply = reply;
    const decision = ends ? await reply.endInTrailers(headers) : reply.checkHead();
    if (decision?.kind === "refusal") return decision;
    const { set = [], remove = [] } = decision ?? head ?? {};
    const last = ends || !reply.isReadable;
    return { set: [...reply.newHeaders, ...set], remove: [...reply.staleHeaders, ...remove], last };
  }

  private async replyChunk(bytes: Uint8Array, ends: boolean): Promise<Answer | Stop> {
    if (!this.reply) {
      throw new Error("Envoy sent no response headers; set response_header_mode: SEND on the gate's filter");
    }
    await this.makeRoom(bytes.length);
    const decision = await this.reply.pass(bytes, ends);
    return decision?.kind === "refusal" ? decision : { body: decision?.body, last: ends };
  }

  private async replyTrailers(trailers: Headers): Promise<Answer | Stop> {
    const decision = await this.reply?.endInTrailers(trailers);
    if (decision?.kind === "refusal") return decision;
    return { set: decision?.set ?? [], remove: decision?.remove ?? [], last: true };
  }

  private answer(work: () => Promise<Answer | Stop>): Promise<Answer> {
    const answering = work()
      .catch((error) => this.storeFailed(error))
      .then((result) => (isStop(result) ? this.stop(result) : { notes: this.newNotes(), ...result }));
    const endTurn = (): void => this.intake.end();
    this.working = answering.then(endTurn, endTurn);
    return answering;
  }

  private storeFailed(error: unknown): Refusal {
    if (!(error instanceof StoreError)) throw error;
    this.services.monitor.failed(error);
    return STORE_DOWN;
  }

  private async stop(stop: Stop): Promise<Answer> {
    await this.runner?.stopped(stop);
    return stop.kind === "replay" ? this.replayed(stop) : this.refused(stop);
  }

  private replayed({ json }: Replay): Answer {
    if (this.call) this.services.monitor.count("replays", this.call);
    return { notes: this.newNotes(), localReply: localReply(REPLAYED, this.requestHeaders, json), last: true };
  }

  private refused(refusal: Refusal): Answer {
    const { call } = this;
    const { failure } = refusal;
    if (!refusal.isRoutine) this.services.monitor.refused(call, failure.reason, failure.message);
    const tool = toolInMetrics(call?.target, call?.labels.mcp_toolname);
    if (call && tool && !this.isAdmitted && !refusal.isRoutine)
      this.services.monitor.tools.denied(call.metricName, tool, failure.reason);
    const notes = { ...this.newNotes(), reason: failure.reason };
    const json = refusal.json ?? (call && errorBodyOf(call, failure));
    const errorEvent = call && json && this.reply?.endWithEvent(PROTOCOLS[call.protocol].errorEvent, json);
    if (errorEvent) return { notes, body: errorEvent, last: false };
    const reply = { ...localReply(failure, this.requestHeaders, json), headers: refusal.headers };
    const isEvent = call && failure.httpStatus === 200 && needsErrorAsEvent(call.labels);
    return { notes, localReply: isEvent ? { ...reply, ...asErrorEvent(reply.body) } : reply, last: true };
  }

  /** Envoy merges them into what it has. */
  private newNotes(): Scalars {
    const changed: Record<string, Scalar | undefined> = {};
    for (const [key, value] of Object.entries(this.call?.notes ?? {})) {
      if (this.sentNotes.get(key) === value) continue;
      this.sentNotes.set(key, value);
      changed[key] = value;
    }
    return changed;
  }
}
