// How the official SDKs' servers say that they do not know a session. Each says so before it looks for a tool.
import { isObject } from "../envelope/parsed.js";

/** Java's answer holds a stack trace. */
export const MAX_PROOF_BYTES = 64 * 1024;

/** Go's and Rust's. */
const TEXTS: readonly string[] = ["session not found", "Not Found: Session not found"];

/** Each message's codes: -32001 is TypeScript's and C#'s, -32600 is Python's, and -32000 is Kotlin's. */
const ERRORS: ReadonlyMap<unknown, readonly unknown[]> = new Map([
  ["Session not found", [-32001, -32600, -32000]],
  ["Not Found: Session has been terminated", [-32600]],
  ["Not Found: Invalid or expired session ID", [-32600]],
]);
const ERROR_KEYS: readonly string[] = ["jsonrpc", "id", "error"];

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isRpcForm(reply: Record<string, unknown>): boolean {
  const { error } = reply;
  const isBare = Object.keys(reply).every((key) => ERROR_KEYS.includes(key));
  return isBare && isObject(error) && ERRORS.get(error.message)?.includes(error.code) === true;
}

/** It sends its exception as it is. */
function isJavaForm({ jsonRpcError: error, result }: Record<string, unknown>): boolean {
  return !result && isObject(error) && error.code === -32603 && /^Session not found: \S+$/.test(String(error.message));
}

/** `body` is all of the response's. */
export function saysSessionIsUnknown(status: number, body: Uint8Array): boolean {
  if (status !== 404 || body.length > MAX_PROOF_BYTES) return false;
  // The decoder drops a byte order mark.
  const text = new TextDecoder().decode(body).trim();
  const reply = parsed(text);
  return isObject(reply) ? isRpcForm(reply) || isJavaForm(reply) : TEXTS.includes(text);
}
