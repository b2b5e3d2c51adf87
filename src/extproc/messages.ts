// Turns Envoy's messages into plain values, and answers into Envoy's messages.
import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";
import { METADATA_NAMESPACE } from "../config/names.js";
import { type Answer, addHeader, type Headers, type LocalReply, type Pairs } from "./exchange.js";

export const PROCESS_PATH = "/envoy.service.ext_proc.v3.ExternalProcessor/Process";

const schema = protobuf.loadSync(fileURLToPath(new URL("../../proto/ext_proc.proto", import.meta.url)));
const FromEnvoy = schema.lookupType("FromEnvoy");
const ToEnvoy = schema.lookupType("ToEnvoy");

const { BUFFERED } = schema.lookupEnum("BodyMode").values;
const { OVERWRITE } = schema.lookupEnum("Action").values;
const { SEND } = schema.lookupEnum("FieldsMode").values;

export type Phase = "requestHeaders" | "requestBody" | "requestTrailers";

interface Fields {
  readonly list: { readonly fields: readonly { name: string; text: string; raw: Buffer }[] } | null;
  readonly endOfStream: boolean;
}

export interface Message {
  readonly requestHeaders: Fields | null;
  readonly requestBody: { readonly body: Uint8Array; readonly endOfStream: boolean } | null;
  readonly requestTrailers: Fields | null;
  readonly bodyModes: { readonly request: number } | null;
}

/** A body in the result is a view of `bytes`, not a copy. */
export function decodeMessage(bytes: Buffer): Message {
  return FromEnvoy.decode(bytes) as unknown as Message;
}

export function isBuffered({ bodyModes }: Message): boolean {
  return bodyModes !== null && bodyModes.request === BUFFERED;
}

export function headersOf({ list }: Fields): Headers {
  const headers = new Map<string, string>();
  for (const { name, text, raw } of list?.fields ?? []) {
    addHeader(headers, name, raw.length > 0 ? raw.toString() : text);
  }
  return headers;
}

function fieldChanges(set: Pairs, remove: readonly string[]): object {
  return { set: set.map(([name, value]) => ({ field: { name, raw: Buffer.from(value) }, action: OVERWRITE })), remove };
}

function localReply({ reason, httpStatus, grpcStatus, contentType, body }: LocalReply): object {
  return {
    httpStatus: { code: httpStatus },
    headers: fieldChanges([["content-type", contentType]], []),
    body: Buffer.from(body),
    grpcStatus,
    details: reason,
  };
}

function proceed(phase: Phase, { set, remove, last }: Answer): object {
  const headers = set.length + remove.length > 0 ? fieldChanges(set, remove) : undefined;
  if (phase === "requestTrailers") return { [phase]: { trailers: headers } };
  // Envoy picked its first route from the client's own headers.
  const changes = headers && { headers, clearRouteCache: true };
  // Envoy Gateway has no setting for trailers. Envoy ignores this unless the filter allows overrides.
  const modeOverride =
    phase === "requestHeaders" && !last ? { requestBody: BUFFERED, requestTrailers: SEND } : undefined;
  return { [phase]: { changes }, modeOverride };
}

function metadata(pairs: Pairs): object | undefined {
  if (pairs.length === 0) return undefined;
  const fields = Object.fromEntries(pairs.map(([key, stringValue]) => [key, { stringValue }]));
  return { fields: { [METADATA_NAMESPACE]: { structValue: { fields } } } };
}

export function encodeAnswer(phase: Phase, answer: Answer): Buffer {
  const reply = answer.localReply ? { localReply: localReply(answer.localReply) } : proceed(phase, answer);
  return ToEnvoy.encode({ ...reply, metadata: metadata(answer.metadata) }).finish() as Buffer;
}
