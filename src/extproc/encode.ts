// Answers, as Envoy's messages. Encoded protobuf messages merge when joined, so the labels are encoded only once.

import protobuf from "protobufjs";
import { Tree } from "../base/tree.js";
import { TOKEN_NAMESPACE } from "../contract/credentials.js";
import { labelHeaders } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { MAX_RETRIES_HEADER, MORE_TIME_SECONDS } from "../contract/processors.js";
import type { Answer, LocalReply, Pairs, Scalar, Scalars } from "./exchange.js";
import { BodyChange, BUFFERED, Changes, OVERWRITE, Proceed, SEND, SKIP, STREAMED, Struct, ToEnvoy } from "./proto.js";
import { lengthOf, type Pieces } from "./stream.js";

/** Under `unlisted: pass` clients choose label values, so the cache is bounded. It is emptied when it is full. */
const MAX_CACHED = 1024;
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
function modeOverride(phase: Phase, { labels, skipsBody, last }: Answer): object | null {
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
  const { localReply, body, labels, set = [], remove = [], skipsBody } = answer;
  const isRecurring = set.every(([name]) => OFTEN_SET.has(name)) && remove.every((name) => name === OFTEN_REMOVED);
  if (localReply || body?.length === 0 || !isRecurring) return encode(phase, answer);
  if (cached === MAX_CACHED) {
    cache = new Tree();
    cached = 0;
  }
  let branch = cache.below(phase).below(answer.last).below(skipsBody).below(remove.length).below(labels?.length);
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
function replacement(phase: Phase, body: Uint8Array): Pieces {
  const change = field(BodyChange, "replace", [body]);
  return field(ToEnvoy, phase, field(Proceed, "changes", field(Changes, "body", change)));
}

export function encodeAnswer(phase: Phase, answer: Answer): Pieces {
  const { notes, tokens, body, localReply } = answer;
  const noted = withNotes(encodeOnce(phase, answer), notes);
  const message = tokens ? withMetadata(noted, struct(tokens), TOKEN_NAMESPACE) : noted;
  const replaces = body?.length && !localReply && phase.endsWith("Body");
  return replaces ? [message, ...replacement(phase, body)] : [message];
}
