// Answers, as Envoy's messages. Encoded protobuf messages merge when joined, so the labels are encoded only once.

import protobuf from "protobufjs";
import { Tree } from "../base/tree.js";
import { TOKEN_NAMESPACE } from "../contract/credentials.js";
import { labelHeaders } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { MAX_RETRIES_HEADER, MORE_TIME_SECONDS } from "../contract/processors.js";
import type { Answer, LocalReply, Pairs, Push, Scalar, Scalars } from "./exchange.js";
import {
  BodyChange,
  BUFFERED,
  Changes,
  Chunk,
  FULL_DUPLEX_STREAMED,
  NONE,
  OVERWRITE,
  Proceed,
  SEND,
  SKIP,
  STREAMED,
  Struct,
  ToEnvoy,
} from "./proto.js";
import { lengthOf, type Pieces } from "./stream.js";

/** Under `unlisted: pass` clients choose label values, so the cache is bounded. It is emptied when it is full. */
const MAX_CACHED = 1024;
/** Copying less than this is quicker than writing it in pieces. */
const COPIED_BYTES = 4096;
/** Protobuf's wire type for bytes and messages. */
const WITH_LENGTH = 2;

export type Phase = `${"request" | "response"}${"Headers" | "Body" | "Trailers"}`;

/** No answer, but a request to wait longer for one. */
export const MORE_TIME: Pieces = [ToEnvoy.encode({ moreTime: { seconds: MORE_TIME_SECONDS } }).finish()];

/** All of an answer but its notes and its new body. */
interface Encoded {
  readonly reply: Uint8Array;
  readonly labels: Uint8Array;
  /** The whole message for an answer with no notes, once one has needed it. */
  whole?: Uint8Array;
}

/** What the gate does to most calls, always with the same values. */
const OFTEN_SET: ReadonlySet<string> = new Set([MAX_RETRIES_HEADER, "accept-encoding", "cache-control"]);
const OFTEN_REMOVED = "content-length";

const BODY_MODES = { none: NONE, duplex: FULL_DUPLEX_STREAMED };
const END_OF_BODY = Chunk.encode({ endOfStream: true }).finish();

let cache = new Tree<Encoded>();
let cached = 0;

function fieldChanges(set: Pairs, remove: readonly string[]): object | undefined {
  if (set.length + remove.length === 0) return undefined;
  return { set: set.map(([name, raw]) => ({ field: { name, raw }, action: OVERWRITE })), remove };
}

function localReply({ reason, httpStatus, grpcStatus, contentType, body, headers = [] }: LocalReply): object {
  return {
    httpStatus: { code: httpStatus },
    headers: fieldChanges([["content-type", contentType], ...headers], []),
    body: Buffer.from(body),
    grpcStatus,
    details: reason,
  };
}

/** Envoy ignores it unless the filter allows overrides. */
function modeOverride(phase: Phase, { labels, skipsBody, bodyMode, last }: Answer): object | null {
  // With nothing left to send, Envoy would end the call, and the response could not be cut.
  if (bodyMode) return { responseBody: BODY_MODES[bodyMode], responseTrailers: SEND };
  if (skipsBody) return { requestTrailers: SKIP, responseBody: STREAMED, responseTrailers: SEND };
  // Envoy Gateway has no setting for trailers.
  const asksForTrailers = labels && phase === "requestHeaders" && !last;
  return asksForTrailers ? { requestBody: BUFFERED, requestTrailers: SEND } : null;
}

function proceed(phase: Phase, answer: Answer): object {
  const { labels, set = [], remove = [], body } = answer;
  const headers = fieldChanges([...labelHeaders(labels ?? []), ...set], remove);
  if (phase.endsWith("Trailers")) return { [phase]: { trailers: headers } };
  const changes = {
    headers,
    body: body?.length === 0 ? { clear: true } : undefined,
    // Envoy picked its first route from the client's own headers.
    clearRouteCache: labels && headers && true,
  };
  return { [phase]: { changes }, modeOverride: modeOverride(phase, answer) };
}

function struct(pairs: readonly (readonly [string, Scalar | undefined])[]): Uint8Array {
  const entries = pairs
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: { [typeof value]: value } }));
  return Struct.encode({ entries }).finish();
}

function withMetadata(reply: Uint8Array, struct: Uint8Array, namespace = METADATA_NAMESPACE): Uint8Array {
  if (struct.length === 0) return reply;
  const metadata = { entries: [{ key: namespace, value: { struct } }] };
  return Buffer.concat([reply, ToEnvoy.encode({ metadata }).finish()]);
}

function encode(phase: Phase, answer: Answer): Encoded {
  const message = answer.localReply ? { localReply: localReply(answer.localReply) } : proceed(phase, answer);
  return { reply: ToEnvoy.encode(message).finish(), labels: struct(answer.labels ?? []) };
}

/** Caches the answers that hold nothing but labels and recurring headers, which are nearly all of them. */
function encodeOnce(phase: Phase, answer: Answer): Encoded {
  const { localReply, body, labels, set = [], remove = [], skipsBody, bodyMode } = answer;
  const isRecurring = set.every(([name]) => OFTEN_SET.has(name)) && remove.every((name) => name === OFTEN_REMOVED);
  if (localReply || body?.length === 0 || !isRecurring) return encode(phase, answer);
  if (cached === MAX_CACHED) {
    cache = new Tree();
    cached = 0;
  }
  let branch = cache
    .below(phase)
    .below(answer.last)
    .below(bodyMode ?? skipsBody)
    .below(remove.length)
    .below(labels?.length);
  for (const [label, value] of labels ?? []) branch = branch.below(label).below(value);
  for (const [name, value] of set) branch = branch.below(name).below(value);
  if (!branch.value) cached++;
  branch.value ??= encode(phase, answer);
  return branch.value;
}

function withNotes(encoded: Encoded, notes: Scalars = {}): Uint8Array {
  const { reply, labels } = encoded;
  const pairs = Object.entries(notes);
  if (pairs.length > 0) return withMetadata(reply, Buffer.concat([labels, struct(pairs)]));
  encoded.whole ??= withMetadata(reply, labels);
  return encoded.whole;
}

function field(type: protobuf.Type, name: string, value: Pieces): Pieces {
  const tag = ((type.get(name) as protobuf.Field).id << 3) | WITH_LENGTH;
  return [protobuf.Writer.create().uint32(tag).uint32(lengthOf(value)).finish(), ...value];
}

/** A held reply can be half of `maxHeldBytes`, and each copy of it would stay until the next collection. */
function bodyChange(phase: Phase, kind: "replace" | "streamed", value: Pieces): Pieces {
  const change = field(BodyChange, kind, value);
  return field(ToEnvoy, phase, field(Proceed, "changes", field(Changes, "body", change)));
}

export function encodeAnswer(phase: Phase, answer: Answer): Pieces {
  const { notes, tokens, body, localReply } = answer;
  const noted = withNotes(encodeOnce(phase, answer), notes);
  const message = tokens ? withMetadata(noted, struct(tokens), TOKEN_NAMESPACE) : noted;
  const replaces = body?.length && !localReply && phase.endsWith("Body");
  return replaces ? [message, ...bodyChange(phase, "replace", [body])] : [message];
}

export function encodePush({ body, notes, ends }: Push): Pieces {
  const chunk = [...field(Chunk, "body", [body]), ...(ends ? [END_OF_BODY] : [])];
  const message = bodyChange("responseBody", "streamed", chunk);
  const pairs = Object.entries(notes);
  const pieces = pairs.length > 0 ? [withMetadata(new Uint8Array(), struct(pairs)), ...message] : message;
  return body.length < COPIED_BYTES ? [Buffer.concat(pieces)] : pieces;
}
