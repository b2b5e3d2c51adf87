import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { calculateJwkThumbprint, exportJWK, type JWK } from "jose";
import { InputError } from "../base/errors.js";
import type { Secret } from "../config/policy.js";
import { readSecret } from "../config/secret.js";

export interface SigningKey {
  readonly privateKey: KeyObject;
  /** Its `kid` is its thumbprint, so replicas agree on it. */
  readonly publicJwk: JWK & { readonly alg: string; readonly kid: string };
}

const MIN_RSA_BITS = 2048;

/** By curve, or else by type of key. */
const ALGORITHMS: Readonly<Record<string, string>> = {
  prime256v1: "ES256",
  secp384r1: "ES384",
  secp521r1: "ES512",
  ed25519: "EdDSA",
  rsa: "RS256",
};

function unusable(setting: string, cause: string): InputError {
  const fix = "make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256";
  return new InputError(`${setting}: ${cause}; ${fix}`);
}

function parsePem(pem: string, setting: string): KeyObject {
  try {
    return createPrivateKey(pem);
  } catch {
    throw unusable(setting, "this is not an unencrypted private key in PEM");
  }
}

export async function loadSigningKey(source: Secret, setting: string): Promise<SigningKey> {
  const privateKey = parsePem(readSecret(source, setting), setting);
  const { namedCurve, modulusLength = MIN_RSA_BITS } = privateKey.asymmetricKeyDetails ?? {};
  const alg = ALGORITHMS[namedCurve ?? String(privateKey.asymmetricKeyType)];
  if (!alg || modulusLength < MIN_RSA_BITS) {
    throw unusable(setting, `the key is not P-256, P-384, P-521, Ed25519, or RSA of ${MIN_RSA_BITS} bits or more`);
  }
  const jwk = await exportJWK(createPublicKey(privateKey));
  return { privateKey, publicJwk: { ...jwk, alg, use: "sig", kid: await calculateJwkThumbprint(jwk) } };
}
