// The signing keys that have been taken out of the issuer's set. The gate is shown a token's claims, and not which key
// verified them. A key id alone would not tell: a token may have none, and a new key may take an old one's.
import { isDeepStrictEqual } from "node:util";
import { compactVerify, decodeProtectedHeader, importJWK, type JWK, type ProtectedHeaderParameters } from "jose";
import { LRUCache } from "lru-cache";

/** By the time that this many more are withdrawn, Envoy has long dropped the oldest. */
const MAX_KEPT = 100;
const MAX_CACHED = 1000;
/** What Envoy takes for a token, wherever it stands in the header. */
const TOKEN_TEXT = /[\w=.-]+/g;

function headerOf(token: string): ProtectedHeaderParameters {
  try {
    return decodeProtectedHeader(token);
  } catch {
    return {};
  }
}

/** As in Envoy, a key is passed over only if both it and the token have a key id, and they differ. */
const keysFor = ({ kid }: ProtectedHeaderParameters, keys: readonly JWK[]): JWK[] =>
  keys.filter((key) => !kid || !key.kid || kid === key.kid);

export class WithdrawnKeys {
  private listed: readonly JWK[] = [];
  private withdrawn: readonly JWK[] = [];
  private readonly verdicts = new LRUCache<string, Promise<boolean>>({ max: MAX_CACHED });

  get isEmpty(): boolean {
    return this.withdrawn.length === 0;
  }

  /** Takes the issuer's set as it is now. True if that withdraws a key. */
  follow(keys: readonly JWK[]): boolean {
    if (isDeepStrictEqual(keys, this.listed)) return false;
    const isGone = (key: JWK): boolean => !keys.some((each) => isDeepStrictEqual(each, key));
    const gone = this.listed.filter(isGone);
    this.withdrawn = [...this.withdrawn.filter(isGone).slice(-MAX_KEPT), ...gone];
    this.listed = keys;
    this.verdicts.clear();
    return gone.length > 0;
  }

  /**
   * Whether a token in this Authorization header may be of a withdrawn key, and is of no listed one. Whoever has a
   * stolen key can write a token that only Envoy can read, so it is not asked whether the withdrawn key verifies it.
   */
  mayHaveSigned(authorization: string): Promise<boolean> {
    const verdict = this.verdicts.get(authorization) ?? this.judge(authorization);
    this.verdicts.set(authorization, verdict);
    return verdict;
  }

  private async judge(authorization: string): Promise<boolean> {
    for (const token of authorization.match(TOKEN_TEXT)?.filter((text) => text.includes(".")) ?? []) {
      const header = headerOf(token);
      if (keysFor(header, this.withdrawn).length > 0 && !(await this.isOfListedKey(token, header))) return true;
    }
    return false;
  }

  private async isOfListedKey(token: string, header: ProtectedHeaderParameters): Promise<boolean> {
    const verify = async (key: JWK): Promise<unknown> => compactVerify(token, await importJWK(key, header.alg));
    const results = await Promise.allSettled(keysFor(header, this.listed).map(verify));
    return results.some(({ status }) => status === "fulfilled");
  }
}
