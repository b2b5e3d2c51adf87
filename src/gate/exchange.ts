// One request's way through the gate, and its response's way back.
import type { Config } from "../config/config.js";
import { OTHER, type Protocol } from "../contract/names.js";
import type {
  Answer,
  Exchange,
  Forwarded,
  Headers,
  RequestHead,
  ResponseExchange,
  Scalar,
  Scalars,
} from "../extproc/exchange.js";
import { NO_BODY, OVERLOADED } from "../label/labelling.js";
import { localReply } from "../label/local-reply.js";
import { StoreError } from "../store/engine.js";
import { A2aGuard } from "./a2a/guard.js";
import { errorBodyOf, type GateCall, gateCallOf } from "./call.js";
import type { Admission, Guard, Services } from "./guard.js";
import { McpGuard } from "./mcp/guard.js";
import { Stop, stop, storeDown } from "./refusal.js";
import { Reply, staleHeaders } from "./reply/reply.js";

const GUARDS: Readonly<Record<Protocol, new (call: GateCall, services: Services) => Guard>> = {
  a2a: A2aGuard,
  mcp: McpGuard,
};

/** The name of the event in which each protocol's clients look for an error. */
const ERROR_EVENTS: Readonly<Record<Protocol, string>> = { a2a: "error", mcp: "message" };

/** Public cards and preflights. */
const PUBLIC_METHODS: ReadonlySet<string> = new Set(["GetAgentCard", "none"]);

const MISCONFIGURED =
  "The gateway's gate is set up wrongly. Its operator must put it after the label filter, forward the waybill " +
  "namespace, and set request_body_mode: BUFFERED and response_body_mode: STREAMED.";

export class GateExchange implements Exchange {
  readonly response: ResponseExchange = {
    headers: (headers, ends) => this.answer(async () => this.replyHeaders(headers, ends)),
    chunk: (bytes, ends) => this.answer(() => this.replyChunk(bytes, ends)),
    trailers: () => this.answer(() => this.replyTrailers()),
    mayLeave: (lastChance) => this.admitted && this.reply?.isClear !== false && this.guard.mayLeave(lastChance),
  };
  private requestHeaders: Headers = new Map();
  private call: GateCall | undefined;
  private opened: Guard | undefined;
  private admitted = false;
  private reply: Reply | undefined;
  private readonly sentNotes = new Map<string, Scalar | undefined>();
  private working: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly config: Config,
    private readonly services: Services,
  ) {
    services.monitor.openCalls.inc();
  }

  headers({ headers, continues, buffered }: RequestHead, forwarded: Forwarded): Promise<Answer> {
    this.requestHeaders = headers;
    const call = gateCallOf(this.config, headers, forwarded);
    this.call = call;
    return this.answer(async () => {
      if (!call || !buffered || !forwarded.streamsResponse) throw stop("misconfigured", MISCONFIGURED);
      if (PUBLIC_METHODS.has(call.method)) return { last: true };
      this.opened = new GUARDS[call.protocol](call, this.services);
      if (call.name === OTHER)
        throw stop("unlisted", "The gateway does not list this name. Check it, or have it added.");
      const { set = [] } = await this.guard.checkHead();
      // A retry by Envoy would run the call again, unseen. A compressed reply costs more to read.
      const always: [string, string][] = call.isWrite ? [["x-envoy-max-retries", "0"]] : [];
      if (this.guard.readsReply) always.push(["accept-encoding", "identity"]);
      const rest = continues ? { last: false } : await this.admit(NO_BODY, false);
      return { ...rest, set: [...always, ...set, ...(rest.set ?? [])] };
    });
  }

  body(bytes: Uint8Array, trailersFollow: boolean): Promise<Answer> {
    return this.answer(() => this.admit(bytes, trailersFollow));
  }

  overloaded(): Answer {
    return this.refusal(new Stop(OVERLOADED));
  }

  trailers(): Promise<Answer> {
    return this.answer(async () => {
      if (!this.admitted) await this.admit(NO_BODY, false);
      return { last: !this.guard.readsReply };
    });
  }

  /** A client can leave while its request is being admitted, and what that began must still be finished. */
  closed(): void {
    this.services.monitor.openCalls.dec();
    const finish = async (): Promise<void> => {
      this.reply?.close();
      if (this.admitted) await this.guard.finish();
    };
    this.services.attempt(this.working.then(finish));
  }

  private get guard(): Guard {
    if (this.opened) return this.opened;
    throw new Error("Envoy sent no request headers; set request_header_mode: SEND on the gate's filter");
  }

  private async admit(bytes: Uint8Array, trailersFollow: boolean): Promise<Answer> {
    const { set = [], body }: Admission = await this.guard.admit(bytes);
    this.admitted = true;
    const length = body ? [["content-length", String(body.length)] as const] : [];
    return { set: [...set, ...length], body, last: !this.guard.readsReply && !trailersFollow };
  }

  private replyHeaders(headers: Headers, ends: boolean): Answer {
    // Envoy's own error, for a request that never got through.
    if (!this.admitted) return { last: true };
    const reading = this.guard.readReply(Number(headers.get(":status")));
    this.reply = ends ? undefined : Reply.open(headers, reading, this.config, this.services.budget);
    return { remove: staleHeaders(reading, this.reply), last: !this.reply };
  }

  private async replyChunk(bytes: Uint8Array, ends: boolean): Promise<Answer> {
    if (!this.reply)
      throw new Error("Envoy sent no response headers; set response_header_mode: SEND on the gate's filter");
    return { body: await this.reply.pass(bytes, ends), last: ends };
  }

  /** Nothing can be added to the body now, so whatever is still held makes the response fail. */
  private async replyTrailers(): Promise<Answer> {
    const { reply } = this;
    this.reply = undefined;
    await reply?.end();
    return { last: true };
  }

  private answer(work: () => Promise<Answer>): Promise<Answer> {
    const answering = work().then(
      (answer) => ({ notes: this.newNotes(), ...answer }),
      (error) => this.stopped(error),
    );
    this.working = answering.catch(() => {});
    return answering;
  }

  /** Envoy merges them into what it has. */
  private newNotes(): Scalars {
    const changed = Object.entries(this.opened?.notes ?? {}).filter(
      ([key, value]) => this.sentNotes.get(key) !== value,
    );
    for (const [key, value] of changed) this.sentNotes.set(key, value);
    return Object.fromEntries(changed);
  }

  private async stopped(error: unknown): Promise<Answer> {
    if (error instanceof StoreError) {
      this.services.monitor.failed(error);
      // The row that precedes a call may have been written after all, and must not stand alone.
      if (this.opened && this.call?.hasTrail && this.call.isWrite) {
        void this.services.trail.after({ ...this.opened.correlation, event: "refused", outcome: "store_unavailable" });
      }
      return this.refusal(storeDown());
    }
    if (!(error instanceof Stop)) throw error;
    const { reason } = error.failure;
    if (this.opened && this.call?.hasTrail) {
      const entry = error.isReplay
        ? ({ event: "replayed" } as const)
        : ({ event: "refused", outcome: reason } as const);
      await this.services.trail.after({ ...this.opened.correlation, ...entry });
    }
    return this.refusal(error);
  }

  private refusal({ failure, body, isReplay }: Stop): Answer {
    const { call } = this;
    if (isReplay) this.services.monitor.count("replays", call as GateCall);
    else this.services.monitor.refused(call, failure.reason, failure.message);
    const notes = { ...this.newNotes(), reason: isReplay ? undefined : failure.reason };
    const json = body ?? (call && errorBodyOf(call, failure));
    const errorEvent = call && json && this.reply?.endWith(ERROR_EVENTS[call.protocol], json);
    if (errorEvent) return { notes, body: errorEvent, last: false };
    return { notes, localReply: localReply(failure, this.requestHeaders, json), last: true };
  }
}
