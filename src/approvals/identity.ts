// Approvals verify tokens themselves, so that a mistake in Envoy's config cannot make someone an approver.
import { createLocalJWKSet, createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { InputError, messageOf } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import type { ApprovalsConfig } from "../config/config.js";
import { callerOf } from "../identity/caller.js";
import { ApprovalError, type Viewer } from "./approval.js";

const KEYS_UNAVAILABLE: ReadonlySet<string> = new Set(["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"]);

export function issuerKeys({ jwks }: ApprovalsConfig): JWTVerifyGetKey {
  if (jwks instanceof URL) return createRemoteJWKSet(jwks);
  const text = readText(jwks);
  try {
    return createLocalJWKSet(JSON.parse(text));
  } catch {
    throw new InputError(`approvals.jwks: ${jwks} is not a JWK Set; save the issuer's keys there, as {"keys":[...]}`);
  }
}

function unauthenticated(message: string): ApprovalError {
  return new ApprovalError(401, "unauthenticated", message);
}

function rolesIn(payload: JWTPayload, path: readonly string[]): string[] {
  const claim = path.reduce<unknown>((value, key) => Object(value)[key], payload);
  return [claim].flat().filter((role) => typeof role === "string");
}

/** The token must be for one of the audiences in `audience`. */
export async function viewerOf(
  authorization: string | undefined,
  audience: string[],
  keys: JWTVerifyGetKey,
  { issuer, rolesClaim }: ApprovalsConfig,
  tenantClaim: string | undefined,
): Promise<Viewer> {
  const wanted = audience.join(" or ");
  const token = /^bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  if (!token) throw unauthenticated(`Send a bearer token for the audience ${wanted}.`);
  const { payload } = await jwtVerify(token, keys, { issuer, audience, requiredClaims: ["exp"] }).catch((error) => {
    if (error instanceof errors.JOSEError && !KEYS_UNAVAILABLE.has(error.code)) {
      throw unauthenticated(`The token is not valid here (${error.message}). Get one for the audience ${wanted}.`);
    }
    throw new ApprovalError(
      503,
      "issuer_unavailable",
      `The issuer's keys cannot be fetched (${messageOf(error)}). Try again.`,
    );
  });
  const caller = callerOf(payload, tenantClaim);
  if (!caller) throw unauthenticated(`The token needs "sub"${tenantClaim ? ` and "${tenantClaim}"` : ""}, as text.`);
  return { ...caller, roles: rolesIn(payload, rolesClaim) };
}
