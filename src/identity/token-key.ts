import { createHash } from "node:crypto";
import type { Target } from "../config/config.js";
import type { ExchangeCredential } from "../config/policy.js";

/**
 * The metadata key under which the gate puts an exchanged token, and the route looks for it. They agree on it only
 * if their configs give the name the same backend and the same audience.
 */
export function tokenKey({ protocol, name, url, grpcUrl }: Target, { audience }: ExchangeCredential): string {
  const digest = createHash("sha256").update(JSON.stringify([url, grpcUrl, audience]));
  return `${protocol}.${name}:${digest.digest("hex").slice(0, 32)}`;
}
