import { setImmediate } from "node:timers/promises";
import { Frame, messageIn } from "../../a2a/grpc/frame.js";
import type { Rpc } from "../../a2a/grpc/shapes.js";
import { STATUS_DETAILS } from "../../a2a/grpc/status.js";
import { joined } from "../../envelope/bytes.js";
import { type Failure, plainError } from "../../envelope/error-reply.js";
import { Excerpt } from "../../envelope/excerpt.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import type { Headers, Pairs } from "../../extproc/exchange.js";
import { type Change, type Refusal, refuse, tooLargeReply } from "../decision.js";
import { DEFLATE_RATIO } from "./decoder.js";
import { HoldingRelay, PIECES_PER_TURN } from "./holding.js";
import type { Document, ReplyJudge } from "./judge.js";

export const UNREADABLE_MESSAGE = refuse(
  "reply_withheld",
  "The call was forwarded, but the gateway cannot read its reply, so that is withheld. The agent must answer with " +
    "this method's protobuf message, either uncompressed or in gzip or deflate.",
);

/** The steps see a status other than OK as they see an error in JSON. An edit of it replaces its text. */
const FAILURE: Document = {
  root: new Excerpt("object"),
  hasRepeatedKey: false,
  isEvent: false,
  heldBytes: undefined,
  hasPassed: false,
  bytes: () => undefined,
  json: async () => undefined,
};
FAILURE.root.members.set("error", new Excerpt("object"));

/** The details must agree with the status, so the agent's go. */
const changedStatus = (...set: Pairs): Change => ({ kind: "change", set, remove: [STATUS_DETAILS] });

export interface GrpcTerms {
  readonly rpc: Rpc;
  /** The response's `grpc-encoding`. */
  readonly encoding: string | undefined;
  readonly maxInflatedBytes: number;
}

/** Passes a gRPC response on, each message once it has been judged. A message that is not edited keeps its bytes. */
export class GrpcRelay extends HoldingRelay {
  /** Of the message that has begun and not ended. */
  private frame: Frame | undefined;
  /** The client has the response's headers, and its trailers are still to come. */
  private isInBody = false;
  /** What takes the place of the agent's status. */
  private failure: Failure | undefined;

  constructor(
    judge: ReplyJudge,
    budget: BodyBudget,
    private readonly terms: GrpcTerms,
    onUnreadable: () => void,
  ) {
    super(judge, budget, onUnreadable);
  }

  /** Only a message that may be edited is ever in memory decompressed. */
  override async makeRoom(bytes: number): Promise<number> {
    const { encoding = "identity", maxInflatedBytes } = this.terms;
    const atHand = await super.makeRoom(bytes);
    const mayGrow = encoding !== "identity" && this.judge.demand?.edits;
    return mayGrow ? atHand + Math.min(atHand * DEFLATE_RATIO, maxInflatedBytes) : atHand;
  }

  async pass(chunk: Uint8Array, isLast: boolean): Promise<Refusal | Change | undefined> {
    if (this.isSilenced) return { kind: "change", body: new Uint8Array() };
    const { rpc, encoding, maxInflatedBytes } = this.terms;
    this.isInBody = !isLast;
    this.isChanged = !this.held.isEmpty;
    for (let rest = chunk, messages = 1; rest.length > 0; messages++) {
      this.frame ??= new Frame(rpc.reply, encoding, maxInflatedBytes);
      const { frame } = this;
      const length = await frame.push(rest);
      this.held.add({ kind: "data", bytes: rest.subarray(0, length) });
      rest = rest.subarray(length);
      const refusal = await this.judgeFrame(frame);
      if (refusal) return refusal;
      if (messages % PIECES_PER_TURN === 0) await setImmediate();
    }
    const refusal = isLast && this.frame ? this.unreadable(UNREADABLE_MESSAGE) : await this.holdOrClear();
    if (isLast) this.release();
    return refusal ?? this.endChunk([], isLast, chunk);
  }

  /** `trailers` have the call's status. In a response with no message, they are its headers. */
  async end(trailers: Headers): Promise<Refusal | Change | undefined> {
    const { failure } = this;
    if (failure) {
      return changedStatus(["grpc-status", String(failure.grpcStatus.code)], ["grpc-message", plainError(failure)]);
    }
    const cut = await this.pass(new Uint8Array(), true);
    if (cut?.kind === "refusal") return cut;
    // Envoy may hide the status from the gate.
    if ((trailers.get("grpc-status") ?? "0") === "0") return undefined;
    const decision = await this.judge.read(FAILURE);
    return decision?.kind === "edit" ? changedStatus(["grpc-message", String(decision.json)]) : decision;
  }

  /**
   * Drops the rest of the body, and puts the error into the agent's trailers, since Envoy lets the gate add none of its
   * own. Gives what is left to send. Undefined for a stream, whose trailers may never come. That is reset,
   * which clients report as INTERNAL, and only the access log has the reason.
   */
  endWithStatus(failure: Failure): Uint8Array | undefined {
    if (!this.isInBody || this.terms.rpc.isStream) return undefined;
    this.failure = failure;
    this.isSilenced = true;
    this.close();
    return joined(this.released.splice(0));
  }

  override close(): void {
    super.close();
    this.frame?.close();
  }

  protected unfinished(): Document | undefined {
    return this.frame && this.documentOf(this.frame, undefined);
  }

  private async judgeFrame(frame: Frame): Promise<Refusal | undefined> {
    const { fault, isComplete } = frame;
    const why = fault === "inflatesTooFar" ? tooLargeReply(this.terms.maxInflatedBytes) : UNREADABLE_MESSAGE;
    const unreadable = fault && this.unreadable(why);
    if (unreadable || !isComplete) return unreadable;
    const refusal = fault ? undefined : await this.judgeWhole(this.documentOf(frame, this.heldBytes));
    if (refusal) return refusal;
    this.release();
    this.frame = undefined;
    this.isCleared = false;
    return undefined;
  }

  private documentOf({ root }: Frame, heldBytes: number | undefined): Document {
    const bytes = (): Buffer | undefined => (heldBytes === undefined ? undefined : messageIn(this.held.data()));
    return { ...FAILURE, root, heldBytes, hasPassed: this.isCleared, bytes };
  }
}
