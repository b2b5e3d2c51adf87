import { hash } from "node:crypto";
import type { Target } from "../config/config.js";
import type { Credential } from "../config/policy.js";

/**
 * The metadata key under which the gate puts a token or a key, and the route looks for it. They agree on it only
 * if their configs give the name the same backend, and the same audience or header.
 */
export function tokenKey({ protocol, name, url, grpcUrl }: Target, credential: Credential): string {
  const use = credential.kind === "exchange" ? credential.audience : [credential.header, credential.prefix];
  const digest = hash("sha256", JSON.stringify([url, grpcUrl, use]));
  return `${protocol}.${name}:${digest.slice(0, 32)}`;
}
