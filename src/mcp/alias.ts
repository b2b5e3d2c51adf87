// An alias stands for a request's id on the way to a server. It holds that id, so any replica can map either way.

import { hash } from "node:crypto";
import { MAX_ID_BYTES } from "../envelope/error-reply.js";
import { Excerpt } from "../envelope/excerpt.js";
import { type Key, key } from "../envelope/keys.js";
import { scan } from "../envelope/scan.js";
import { finishInTurns } from "../envelope/sliced.js";

export const CANCELLED = "notifications/cancelled";

const ID_KEYS = key("", key("id"), key("params", key("requestId")));

function isId(json: string): boolean {
  const { value } = new Excerpt("text", json);
  return json === json.trim() && (typeof value === "string" || typeof value === "number");
}

/** It has no punctuation, since some event stores put a request's id into their own ids, and later split those. */
export const aliasPrefixFrom = (secret: string): string => `${hash("sha256", secret, "hex").slice(0, 24)}x`;

/** The id and its alias are both JSON text. */
const aliasOf = (prefix: string, id: string): string => JSON.stringify(prefix + id);

/** The body with an alias for the request that it is, or that it cancels. Undefined if it has no usable id. */
export async function withAlias(body: Uint8Array, method: string, prefix: string): Promise<Uint8Array | undefined> {
  const { root, fault } = await finishInTurns(scan(body, ID_KEYS));
  const id = method === CANCELLED ? root.get("params")?.get("requestId") : root.get("id");
  if (fault || !id || id.ambiguous || id.byteLength > MAX_ID_BYTES || !isId(id.json())) return undefined;
  return id.replacedBy(aliasOf(prefix, id.json()));
}

function idBehind(prefix: string, json = "null"): string {
  const { value } = new Excerpt("text", json);
  const id = typeof value === "string" && value.startsWith(prefix) ? value.slice(prefix.length) : json;
  return isId(id) ? id : "null";
}

/** With these keys, an outline puts each reply's id back as the client sent it. */
export function withIdsRestored(watched: Key, prefix: string): Key {
  const restored: Key = { ...key("id"), replace: (json) => idBehind(prefix, json) };
  return { ...watched, inside: watched.inside.map((each) => (each.name === "id" ? restored : each)) };
}
