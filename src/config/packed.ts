// A snapshot in a form that can go to another thread, and be taken in there between requests.
import { createHash } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { forEachPaced } from "../base/paced.js";
import { PROTOCOLS } from "../contract/names.js";
import type { Config } from "./config.js";

const NAME_BYTES = 32;
/** zlib would keep 16 KiB for each piece, however short. */
const CHUNK_BYTES = 512;

/**
 * Small pieces, each named by a digest of its bytes, and after the pieces that it refers to. The last is the config's
 * own. In a piece, a bigint stands for the piece of that name and a `String` object for a URL, since a config holds
 * neither.
 */
export interface PackedConfig {
  /** Of the pieces before they were compressed. */
  readonly size: number;
  readonly ends: Uint32Array;
  /** Each piece's name, and then its contents. They are compressed, since a reload copies them from thread to thread. */
  readonly bytes: Uint8Array;
}

const nameOf = (piece: Uint8Array): bigint => BigInt(`0x${Buffer.from(piece.subarray(0, NAME_BYTES)).toString("hex")}`);

/** A copy of a map, set, list or plain object, with `convert` applied to what it holds. */
function withEach(value: unknown, convert: (each: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => convert(each));
  if (value instanceof Set) return new Set([...value].map((each) => convert(each)));
  if (value instanceof Map) {
    const copy = new Map();
    for (const [key, each] of value) copy.set(convert(key), convert(each));
    return copy;
  }
  // Its methods and private fields would be lost on the way.
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    throw new Error(`a ${value.constructor.name} cannot be packed`);
  }
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, convert(each)]));
}

/** What a config can have thousands of, each before whatever holds it. */
function piecesOf(config: Config): Set<object> {
  const rules = config.access ?? [];
  const grants = new Set(rules.flatMap((rule) => PROTOCOLS.flatMap((protocol) => [...rule.grants[protocol].values()])));
  return new Set([
    ...PROTOCOLS.flatMap((protocol) => [...config[protocol].targets.listed.values()]),
    ...[...grants].flatMap((grant) => [grant.methods, ...new Set(grant.tools.values())]),
    ...grants,
    ...rules,
    ...config.limits,
    ...config.mounts.values(),
    ...config.included,
    config,
  ]);
}

export function pack(config: Config): PackedConfig {
  const names = new Map<unknown, bigint>();
  const packed = new Set<bigint>();
  const chunks: Buffer[] = [];
  const ends: number[] = [];
  let size = 0;
  function encode(value: unknown): unknown {
    if (typeof value !== "object") return value;
    return value instanceof URL ? Object(value.href) : (names.get(value) ?? withEach(value, encode));
  }
  for (const piece of piecesOf(config)) {
    const contents = serialize(encode(piece));
    const digest = createHash("sha256").update(contents).digest();
    const name = nameOf(digest);
    names.set(piece, name);
    if (packed.has(name)) continue;
    packed.add(name);
    size += contents.length;
    const compressed = deflateSync(contents, { chunkSize: CHUNK_BYTES });
    chunks.push(digest, compressed);
    ends.push((ends.at(-1) ?? 0) + digest.length + compressed.length);
  }
  return { size, ends: Uint32Array.from(ends), bytes: Buffer.concat(chunks) };
}

/** Unpacks one config after another. A piece that the last one had too is kept, so a small change makes little garbage. */
export class Unpacker {
  private last = new Map<bigint, unknown>();

  async unpack({ ends, bytes }: PackedConfig): Promise<Config> {
    const pieces = new Map<bigint, unknown>();
    // A tool's name is in its server and in each grant of it, and one copy is enough.
    const texts = new Map<string, string>();
    function decode(value: unknown): unknown {
      if (typeof value === "string") return texts.get(value) ?? texts.set(value, value).get(value);
      if (typeof value === "bigint") return pieces.get(value);
      return value instanceof String ? new URL(String(value)) : withEach(value, decode);
    }
    let piece: unknown;
    await forEachPaced(ends.entries(), ([index, end]) => {
      const own = bytes.subarray(ends[index - 1] ?? 0, end);
      const name = nameOf(own);
      piece = this.last.get(name) ?? decode(deserialize(inflateSync(own.subarray(NAME_BYTES))));
      pieces.set(name, piece);
    });
    this.last = pieces;
    return piece as Config;
  }
}
