// What a stage sees of one HTTP request and how it answers, free of gRPC and protobuf.
import type { Failure } from "../envelope/error-reply.js";
import type { Steps } from "../envelope/steps.js";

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
}

export type Pairs = readonly (readonly [name: string, value: string])[];

/** The reply to one message from Envoy. */
export interface Answer {
  readonly set: Pairs;
  readonly remove: readonly string[];
  /** Merged into the `waybill` namespace. */
  readonly metadata: Pairs;
  readonly localReply: LocalReply | undefined;
  /** Nothing more of this request needs to be seen. */
  readonly last: boolean;
}

export interface Exchange {
  headers(head: RequestHead): Answer;
  /** The whole body. `trailersFollow` is set when it does not end the request. */
  body(bytes: Uint8Array, trailersFollow: boolean): Steps<Answer>;
  /** Answers a body for which there is no room, unread. */
  overloaded(): Answer;
  trailers(trailers: Headers): Answer;
  /** Called once, however the call ended. */
  closed(busySeconds: number): void;
}
