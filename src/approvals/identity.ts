// Approvals verify tokens themselves, so that a mistake in Envoy's config cannot make someone an approver.
import {
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  jwtVerify,
} from "jose";
import { InputError, messageOf } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import type { ApprovalsConfig } from "../config/config.js";
import { namesAudience } from "../identity/audiences.js";
import { callerOf, displayNameOf } from "../identity/caller.js";
import { ApprovalError, type Viewer } from "./approval.js";

/** What Envoy allows for clocks that differ. */
const CLOCK_SKEW_SECONDS = 60;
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

async function verifiedByAny(token: string, keys: errors.JWKSMultipleMatchingKeys, options: JWTVerifyOptions) {
  for await (const key of keys) {
    try {
      return await jwtVerify(token, key, options);
    } catch (error) {
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
    }
  }
  throw new errors.JWSSignatureVerificationFailed();
}

/** As in Envoy, a token with no key id, or one that the key set does not use, is tried with each of the issuer's keys. */
async function verifiedClaims(token: string, keys: JWTVerifyGetKey, issuer: string): Promise<JWTPayload> {
  const options = { issuer, requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_SECONDS };
  const keyFor: JWTVerifyGetKey = async (header, jws) => {
    try {
      return await keys(header, jws);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey) return keys({ ...header, kid: undefined }, jws);
      throw error;
    }
  };
  const { payload } = await jwtVerify(token, keyFor, options).catch((error) => {
    if (error instanceof errors.JWKSMultipleMatchingKeys) return verifiedByAny(token, error, options);
    throw error;
  });
  return payload;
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
  const payload = await verifiedClaims(token, keys, issuer).catch((error) => {
    if (error instanceof errors.JOSEError && !KEYS_UNAVAILABLE.has(error.code)) {
      throw unauthenticated(`The token is not valid here (${error.message}). Get one for the audience ${wanted}.`);
    }
    throw new ApprovalError(
      503,
      "issuer_unavailable",
      `The issuer's keys cannot be fetched (${messageOf(error)}). Try again.`,
    );
  });
  if (!namesAudience(payload.aud, audience)) {
    throw unauthenticated(
      `The token is not valid here (unexpected "aud" claim value). Get one for the audience ${wanted}.`,
    );
  }
  const caller = callerOf(payload, tenantClaim);
  if (!caller) throw unauthenticated(`The token needs "sub"${tenantClaim ? ` and "${tenantClaim}"` : ""}, as text.`);
  return { ...caller, name: displayNameOf(payload), roles: rolesIn(payload, rolesClaim), claims: payload };
}
