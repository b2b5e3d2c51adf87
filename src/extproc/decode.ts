// Envoy's messages, as plain values.
import { addHeader, type Forwarded, type Headers, type RequestHead, type Scalar } from "./exchange.js";
import { BUFFERED, FromEnvoy, Namespaces, STREAMED, Struct } from "./proto.js";

interface Fields {
  readonly list: { readonly fields: readonly { name: string; text: string; raw: string }[] } | null;
  readonly endOfStream: boolean;
}

interface Chunk {
  readonly body: Uint8Array;
  readonly endOfStream: boolean;
}

export interface Message {
  readonly requestHeaders: Fields | null;
  readonly requestBody: Chunk | null;
  readonly requestTrailers: Fields | null;
  readonly responseHeaders: Fields | null;
  readonly responseBody: Chunk | null;
  readonly responseTrailers: Fields | null;
  readonly metadata: Uint8Array;
  readonly bodyModes: { readonly request: number; readonly response: number } | null;
}

type Value = Record<"number" | "string" | "boolean", Scalar> & {
  /** Undefined for null. */
  readonly kind: "number" | "string" | "boolean" | "struct" | "list" | undefined;
  readonly struct: Uint8Array;
  readonly list: { readonly values: readonly Value[] };
};

interface Entries {
  readonly entries: readonly { readonly key: string; readonly value: Value }[];
}

/** A body in the result is a view of `bytes`, not a copy. */
export function decodeMessage(bytes: Buffer): Message {
  return FromEnvoy.decode(bytes) as unknown as Message;
}

/** Envoy leaves an empty body out, and protobufjs then gives an array. */
export function bytesOf({ body }: Chunk): Uint8Array {
  return body.length > 0 ? body : new Uint8Array();
}

export function headersOf({ list }: Fields): Headers {
  const headers = new Map<string, string>();
  for (const { name, text, raw } of list?.fields ?? []) addHeader(headers, name, raw || text);
  return headers;
}

export function headOf(fields: Fields, { bodyModes }: Message): RequestHead {
  return { headers: headersOf(fields), continues: !fields.endOfStream, buffered: bodyModes?.request === BUFFERED };
}

function namespacesIn(encoded: Uint8Array): Record<string, Entries> {
  return encoded.length > 0
    ? (Namespaces.decode(encoded) as unknown as { byName: Record<string, Entries> }).byName
    : {};
}

function structOf(value: Value | undefined): Entries | undefined {
  return value?.kind === "struct" ? (Struct.decode(value.struct) as unknown as Entries) : undefined;
}

function plainValue(value: Value): unknown {
  if (value.kind === "struct") return plainObject(structOf(value));
  if (value.kind === "list") return value.list.values.map(plainValue);
  return value.kind ? value[value.kind] : null;
}

function plainObject(struct: Entries | undefined): Record<string, unknown> {
  const object: Record<string, unknown> = {};
  // Assigning to this key would give the object other claims to inherit. No rule can name it.
  for (const { key, value } of struct?.entries ?? []) if (key !== "__proto__") object[key] = plainValue(value);
  return object;
}

export function forwardedIn({ metadata, bodyModes }: Message): Forwarded {
  let namespaces: Record<string, Entries> | undefined;
  return {
    streamsResponse: bodyModes?.response === STREAMED,
    metadata(namespace, key) {
      namespaces ??= namespacesIn(metadata);
      const outer = namespaces[namespace];
      return plainObject(key === undefined ? outer : structOf(outer?.entries.find((each) => each.key === key)?.value));
    },
  };
}
