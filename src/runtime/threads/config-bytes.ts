// A config as bytes, which can go to another thread or process.
import { deserialize, serialize } from "node:v8";
import { memoized } from "../../base/memo.js";
import { forEachPaced } from "../../base/paced.js";
import type { Config } from "../../config/config.js";

type Table = [empty: Map<unknown, unknown>, contents: Uint8Array];

interface Sent {
  readonly config: Config;
  /** V8 cannot copy a URL, so each goes as its text. These are the places where one stood. */
  readonly urls: readonly [holder: Record<string, unknown>, key: string][];
  /** Tables of tools are most of a large config. Each goes on its own, so that requests can pass between them. */
  readonly tables: readonly Table[];
}

/** A long map from tools to their access or their conditions. It holds no URL, and nothing that must stay one object. */
function isTable(map: ReadonlyMap<unknown, unknown>): boolean {
  return map.size > 16 && [...map.values()].every((each) => typeof each === "string" || each instanceof Map);
}

export function configToBytes(config: Config): Uint8Array {
  const urls: [object, string][] = [];
  const tables: Table[] = [];
  const sendable = (value: unknown): unknown => (typeof value === "object" && value ? copyOf(value) : value);
  // What the config holds in several places stays one object.
  const copyOf = memoized((value: object): object => {
    if (Array.isArray(value)) return value.map(sendable);
    if (value instanceof Set) return new Set(Array.from(value, sendable));
    if (value instanceof Map) {
      if (!isTable(value)) return new Map(Array.from(value, ([key, each]) => [key, sendable(each)]));
      const empty = new Map();
      tables.push([empty, serialize(value)]);
      return empty;
    }
    // Its methods and private fields would be lost on the way.
    if (Object.getPrototypeOf(value) !== Object.prototype)
      throw new Error(`a ${value.constructor.name} cannot be sent`);
    const fields = Object.entries(value);
    const copy = Object.fromEntries(
      fields.map(([key, each]) => [key, each instanceof URL ? each.href : sendable(each)]),
    );
    for (const [key, each] of fields) if (each instanceof URL) urls.push([copy, key]);
    return copy;
  });
  return serialize({ config: copyOf(config), urls, tables });
}

export async function configFromBytes(bytes: Uint8Array): Promise<Config> {
  const { config, urls, tables }: Sent = deserialize(bytes);
  for (const [holder, key] of urls) holder[key] = new URL(String(holder[key]));
  await forEachPaced(tables, ([table, contents]) => {
    for (const [key, value] of deserialize(contents)) table.set(key, value);
  });
  return config;
}
