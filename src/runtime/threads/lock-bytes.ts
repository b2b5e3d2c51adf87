import { hash } from "node:crypto";
import { serialize } from "node:v8";
import { readText } from "../../base/read-text.js";
import { lockedServers } from "../../config/lock.js";

/** Each server goes on its own, so that calls can pass between them. There are none if the file has the `known` digest. */
export function lockAsBytes(file: string, known?: string): { digest: string; servers?: [string, Uint8Array][] } {
  const text = readText(file);
  const digest = hash("sha256", text);
  if (digest === known) return { digest };
  return { digest, servers: Array.from(lockedServers(text, file), ([name, server]) => [name, serialize(server)]) };
}
