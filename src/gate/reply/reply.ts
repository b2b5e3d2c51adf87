import { rpcOf } from "../../a2a/grpc/shapes.js";
import type { Failure } from "../../envelope/error-reply.js";
import type { Headers, Pairs } from "../../extproc/exchange.js";
import type { GateCall } from "../call.js";
import { type Change, type Refusal, UNREADABLE_REPLY } from "../decision.js";
import { type CacheHeaders, cacheHeaders } from "./caching.js";
import { Decoder } from "./decoder.js";
import { isEventStream } from "./event-outlet.js";
import { GrpcRelay } from "./grpc-relay.js";
import type { ReplyJudge } from "./judge.js";
import { Relay } from "./relay.js";

/** They describe the backend's own bytes. */
const DIGESTS = ["content-length", "etag", "content-digest", "repr-digest"];
const PARTIAL_CONTENT = 206;

export function encodingOf(headers: Headers): string {
  return headers.get("content-encoding")?.trim().toLowerCase() || "identity";
}

/** A response on its way through the gate: decompressed if need be, then relayed. */
export class Reply {
  /** False for an unknown encoding or a range, and after a failure to decompress. */
  isReadable: boolean;
  private readonly status: number;
  /** The client will take it for an event stream, and can still be sent an event. */
  private takesEvents: boolean;
  private readonly decoder: Decoder | undefined;
  private readonly relay: Relay | GrpcRelay;
  private readonly caching: CacheHeaders;
  private isCounted = false;

  constructor(
    private readonly call: GateCall,
    private readonly headers: Headers,
    private readonly judge: ReplyJudge,
  ) {
    const encoding = encodingOf(headers);
    this.status = Number(headers.get(":status"));
    this.takesEvents = isEventStream(headers);
    this.decoder = Decoder.for(encoding, call.config.maxBodyBytes);
    // A range that the caller chose could make any part of a reply look like something else.
    this.isReadable = this.status !== PARTIAL_CONTENT && (this.decoder !== undefined || encoding === "identity");
    this.caching = cacheHeaders(call, headers, judge.demand?.isPrivate === true);
    this.relay = this.openRelay();
  }

  /** The response headers that are no longer true of what the client gets. */
  get staleHeaders(): readonly string[] {
    const { demand } = this.judge;
    const stale = [
      ...(this.isDecoded || demand?.edits ? DIGESTS : []),
      ...(this.isDecoded ? ["content-encoding"] : []),
      ...this.caching.remove,
    ];
    // Envoy spends time on each name. Where a list is expected it gets all, in case it hides some headers from the gate.
    return this.judge.holdsReply ? stale : stale.filter((name) => this.headers.has(name));
  }

  get newHeaders(): Pairs {
    return this.caching.set;
  }

  /** Whether the rest could go to the client as the backend sends it. */
  get isClear(): boolean {
    return !this.isDecoded && this.relay.isClear;
  }

  checkHead(): Refusal | undefined {
    return this.isReadable ? undefined : this.giveUp(UNREADABLE_REPLY);
  }

  /** As `Relay.makeRoom`, for a chunk that may be compressed. */
  makeRoom(bytes: number): Promise<number> {
    return this.relay.makeRoom(Math.max(bytes, this.decoder?.mostFrom(bytes) ?? 0));
  }

  /** Undefined lets `chunk` go on as it is. */
  async pass(chunk: Uint8Array, isLast: boolean): Promise<Refusal | Change | undefined> {
    if (!this.decoder || this.relay.isSilenced) return this.relay.pass(chunk, isLast);
    if (!this.isReadable) return undefined;
    const decoded = await this.decoder.decode(chunk);
    if ("kind" in decoded) return this.giveUp(decoded);
    const decision = await this.relay.pass(decoded, isLast);
    return this.isDecoded ? (decision ?? { kind: "change", body: decoded }) : undefined;
  }

  /**
   * No byte can be added to the body now, so any that is still held makes the response fail. A response with no body
   * ends in its headers.
   */
  async endInTrailers(trailers: Headers): Promise<Refusal | Change | undefined> {
    this.takesEvents = false;
    if (this.relay instanceof GrpcRelay) return this.relay.end(trailers);
    const decision = await this.relay.pass(new Uint8Array(), true);
    if (decision?.kind === "refusal") return decision;
    return decision?.body?.length ? UNREADABLE_REPLY : undefined;
  }

  /** After a refusal: an event with the error, in place of the rest of a stream. Undefined if only an abort is left. */
  endWithEvent(name: string, json: string): Uint8Array | undefined {
    return this.takesEvents && this.relay instanceof Relay ? this.relay.endWithEvent(name, json) : undefined;
  }

  /** The same for gRPC, where the error is a status. */
  endWithStatus(failure: Failure): Uint8Array | undefined {
    return this.relay instanceof GrpcRelay ? this.relay.endWithStatus(failure) : undefined;
  }

  close(): void {
    this.relay.close();
    this.decoder?.close();
  }

  /** The client gets it decompressed. A reply that is only followed stays as it is. */
  get isDecoded(): boolean {
    return this.decoder !== undefined && this.judge.demand !== undefined;
  }

  /** An error page is no gRPC, whatever the request was. */
  private openRelay(): Relay | GrpcRelay {
    const { labels, headers, config, services } = this.call;
    const onUnreadable = (): void => this.countUnreadable();
    const rpc = this.status < 300 ? rpcOf(labels, headers.get("content-type")) : undefined;
    if (!rpc) return new Relay(this.judge, services.budget, this.takesEvents, onUnreadable);
    const terms = { rpc, encoding: this.headers.get("grpc-encoding"), maxInflatedBytes: config.maxBodyBytes };
    return new GrpcRelay(this.judge, services.budget, terms, onUnreadable);
  }

  private giveUp(refusal: Refusal): Refusal | undefined {
    this.isReadable = false;
    this.countUnreadable();
    return this.judge.demand && refusal;
  }

  /** Once for each response. An error page is expected to be unreadable. */
  private countUnreadable(): void {
    if (!this.isCounted && this.status < 300) this.call.services.monitor.count("unreadable_replies", this.call);
    this.isCounted = true;
  }
}
