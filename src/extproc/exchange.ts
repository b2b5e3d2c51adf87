// What a stage sees of one HTTP request and how it answers, free of gRPC and protobuf.
import type { Failure } from "../envelope/error-reply.js";
import type { Sliced } from "../envelope/sliced.js";

/** Lower-case names, pseudo-headers included. A repeated header's values are joined with commas. */
export type Headers = ReadonlyMap<string, string>;

export function addHeader(headers: Map<string, string>, name: string, value: string): void {
  const earlier = headers.get(name);
  headers.set(name, earlier === undefined ? value : `${earlier},${value}`);
}

/** All that is known of a request before its body. */
export interface RequestHead {
  readonly headers: Headers;
  /** A body or trailers follow. */
  readonly continues: boolean;
  /** The whole body is shown to us before any of it is forwarded. */
  readonly buffered: boolean;
}

/** What the client gets in place of the backend's reply. */
export interface LocalReply extends Failure {
  readonly contentType: string;
  readonly body: string;
  readonly headers?: Pairs | undefined;
}

export type Pairs = readonly (readonly [name: string, value: string])[];
export type Scalar = string | number | boolean;
export type Scalars = Readonly<Record<string, Scalar | undefined>>;

/** What Envoy tells beside the request. */
export interface Forwarded {
  /** The response will be shown chunk by chunk. */
  readonly streamsResponse: boolean;
  /** A namespace of dynamic metadata, or one object of it, as `JSON.parse` would give it. Empty if it is missing. */
  metadata(namespace: string, key?: string): Readonly<Record<string, unknown>>;
}

/** The reply to one message from Envoy. */
export interface Answer {
  /** By metadata key. They are set as headers and as metadata, and Envoy picks the route again. */
  readonly labels?: Pairs;
  readonly set?: Pairs;
  readonly remove?: readonly string[];
  /** Merged into the `waybill` metadata. */
  readonly notes?: Scalars | undefined;
  /** Written to the metadata that carries exchanged tokens. */
  readonly tokens?: Pairs | undefined;
  /** Replaces the body, or this chunk of it. */
  readonly body?: Uint8Array | undefined;
  readonly localReply?: LocalReply | undefined;
  /** In the answer to a request's headers: asks Envoy to show the response next. Envoy may not allow that. */
  readonly skipsBody?: boolean;
  /**
   * For the response's body, in the answer to its headers or to those of a request that has no body. `none` asks Envoy to
   * keep the body, which it may not allow. With `duplex`, which needs `Line.allowsDuplex`, the client gets only what is
   * pushed, and the answers to chunks are not sent.
   */
  readonly bodyMode?: "none" | "duplex" | undefined;
  /** Nothing more of this request needs to be seen. */
  readonly last: boolean;
}

export type Answering = Answer | Promise<Answer> | Sliced<Answer>;

/** A piece of a response's body. */
export interface Push {
  readonly body: Uint8Array;
  readonly notes: Scalars;
  readonly ends: boolean;
}

/** What an exchange can tell Envoy without being asked. Nothing is sent once the call has ended. */
export interface Line {
  readonly allowsDuplex: boolean;
  /** Only in duplex, and once a chunk has come. */
  push(piece: Push): void;
  /** Ends the request with this local reply, whatever is owed. If the client has the headers, it gets a reset. */
  interrupt(answer: Answer): void;
}

export interface Exchange {
  /** Called first. */
  connect?(line: Line): void;
  headers(head: RequestHead, forwarded: Forwarded): Answering;
  /** The whole body. `trailersFollow` is set when it does not end the request. */
  body(bytes: Uint8Array, trailersFollow: boolean): Answering;
  /** Answers a body for which there is no room, unread. */
  overloaded(): Answer;
  /** The next message has begun to arrive, with this size. Envoy keeps the rest of it until the promise resolves. */
  makeRoom?(bytes: number): Promise<void>;
  trailers(trailers: Headers): Answering;
  /** Absent for a stage that ends with the request. */
  readonly response?: ResponseExchange;
  /** Called once, however the call ended. */
  closed(busySeconds: number): void;
}

export interface ResponseExchange {
  headers(headers: Headers, ends: boolean): Answering;
  chunk(bytes: Uint8Array, ends: boolean): Answering;
  /** They end the response in place of a last chunk. */
  trailers(trailers: Headers): Answering;
  /** Called again and again during a shutdown. */
  stopping?(): void;
  /** At shutdown: whether the rest may pass unseen. `lastChance` means that it is cut otherwise. */
  mayLeave(lastChance: boolean): boolean;
}
