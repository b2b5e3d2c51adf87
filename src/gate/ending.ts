// Ends an open call that a change has taken away, and a standing stream whose time is up.
import type { Config } from "../config/config.js";
import type { Forwarded, Line, Scalars } from "../extproc/exchange.js";
import { lastEvent, refusalReply } from "./answers.js";
import { type GateCall, gateCallOf } from "./call.js";
import { type Refusal, STORE_DOWN } from "./decision.js";
import type { EventOutlet } from "./reply/event-outlet.js";
import { afterExpiry, isStanding, RENEWED, TOKEN_EXPIRED } from "./standing.js";
import type { StepRunner } from "./step-runner.js";

/** The way to the client, for what the gate sends unasked. */
export interface Connection {
  readonly line: Line | undefined;
  /** Set once the response is a stream that can take a last event. */
  readonly outlet: EventOutlet | undefined;
  newNotes(): Scalars;
}

export class Ending {
  /** Nothing is forwarded before a call is admitted, so until then it is only noted here, and must refuse the call. */
  cutBy: Refusal | undefined;
  private isAdmitted = false;
  private hasEnded = false;

  constructor(
    private readonly call: GateCall,
    private readonly steps: StepRunner,
    private readonly forwarded: Forwarded,
    private readonly connection: Connection,
  ) {}

  admitted(): void {
    this.isAdmitted = true;
    if (this.cutBy) this.cut(this.cutBy);
    if (isStanding(this.call)) afterExpiry(this.call, () => this.endStanding(TOKEN_EXPIRED));
  }

  judgeAgain(config: Config): void {
    if (this.cutBy) return;
    const { services } = this.call;
    const failed = (error: unknown): Refusal => {
      services.monitor.failed(error);
      return STORE_DOWN;
    };
    const judging = this.refusalUnder(config).catch(failed);
    void services.attempt(judging.then((refusal) => refusal && this.cut(refusal)));
  }

  /** Takes nothing away, since the client may open another. A stream that resumes a call lasts as that call would. */
  endStanding(why: Refusal): void {
    if (isStanding(this.call) && this.isAdmitted && this.steps.resumedId() === undefined) this.interrupt(why);
  }

  private get isOver(): boolean {
    return this.hasEnded || this.call.signal.aborted;
  }

  private async refusalUnder(config: Config): Promise<Refusal | undefined> {
    const { id, notes, correlation, headers, signal, services } = this.call;
    const now = gateCallOf(config, services, headers, this.forwarded, signal);
    const refusal = now && (await this.steps.judgeAgain({ ...now, id, notes, correlation }));
    // Streams that last for weeks would otherwise keep a config in memory for each reload.
    if (!refusal && this.isAdmitted && isStanding(this.call)) this.call.config = config;
    return refusal;
  }

  private cut(refusal: Refusal): void {
    if (this.isOver) return;
    this.cutBy ??= refusal;
    if (!this.isAdmitted) return;
    this.call.notes[`${this.call.protocol}_outcome`] ??= "cut";
    this.interrupt(this.cutBy);
  }

  private interrupt(refusal: Refusal): void {
    if (this.isOver) return;
    this.hasEnded = true;
    const { call, connection } = this;
    call.services.monitor.interrupted(call, refusal);
    const notes = { ...connection.newNotes(), reason: refusal.failure.reason };
    const event = refusal === RENEWED ? "" : lastEvent(call, refusal, this.steps.resumedId());
    if (connection.outlet?.endWith(event, notes)) return;
    // A client that has the headers gets a reset, which on HTTP/1 takes Envoy up to 1 s to pass on.
    connection.line?.interrupt({ notes, localReply: refusalReply(call, refusal, call.headers), last: true });
  }
}
