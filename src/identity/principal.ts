// Whom the gate keeps apart from whom.
import { hash } from "node:crypto";
import { isObject } from "../envelope/parsed.js";
import { type Caller, callerOf } from "./caller.js";

type Claims = Readonly<Record<string, unknown>>;

export interface Principal {
  /** Equal for two calls exactly if they are one caller's. The store holds it, so its form must not change. */
  readonly key: string;
  readonly issuer: string | undefined;
  readonly subject: string | undefined;
  /** The subjects of the token's `act` chain (RFC 8693): whoever acts for the subject, the nearest first. */
  readonly actors: readonly string[];
}

/** Where callers have no identity, they are all this one. */
export const ANONYMOUS: Principal = {
  key: JSON.stringify({ anonymous: true }),
  issuer: undefined,
  subject: undefined,
  actors: [],
};

function actorsIn(token: Claims): string[] {
  const actors: string[] = [];
  for (let { act } = token; isObject(act); act = act.act) {
    if (typeof act.sub === "string") actors.push(act.sub);
  }
  return actors;
}

/** Envoy forwards claims in no fixed order. */
const inOrder = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)) : value;

/** `token` holds the claims that Envoy has verified, if any. */
export function principalOf(token: Claims | undefined): Principal {
  if (!token) return ANONYMOUS;
  const issuer = typeof token.iss === "string" ? token.iss : undefined;
  const subject = callerOf(token, undefined)?.subject;
  // Nothing shows that two tokens with no subject have one holder, so each is a caller of its own.
  const name = subject === undefined ? { token: hash("sha256", JSON.stringify(token, inOrder)) } : { issuer, subject };
  return { key: JSON.stringify(name), issuer, subject, actors: actorsIn(token) };
}

/** The owner of A2A's tasks and contexts, which `gate.tenantClaim` widens to the caller's tenant. */
export function a2aOwnerOf(principal: Principal, { issuer, tenant }: Caller): string {
  return tenant === undefined ? principal.key : JSON.stringify({ issuer, tenant });
}
