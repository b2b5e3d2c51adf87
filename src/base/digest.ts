import { hash } from "node:crypto";

/** A short name that changes whenever the value's JSON does. */
export function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 16);
}

/** For a key that nobody can make two values share. The store holds such keys, so their form must not change. */
export function fullDigestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value), "base64url");
}
