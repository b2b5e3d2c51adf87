/** Who a verified token is for. */
export interface Caller {
  readonly issuer: string;
  readonly subject: string;
  readonly tenant: string | undefined;
}

const isName = (claim: unknown): claim is string => typeof claim === "string" && /^[^\0\p{Cs}]{1,1024}$/u.test(claim);

/** Undefined unless the issuer, the subject and any configured tenant claim are all there, as text. */
export function callerOf(
  claims: Readonly<Record<string, unknown>>,
  tenantClaim: string | undefined,
): Caller | undefined {
  const { iss: issuer, sub: subject } = claims;
  if (!isName(issuer) || !isName(subject)) return undefined;
  if (tenantClaim === undefined) return { issuer, subject, tenant: undefined };
  const tenant = claims[tenantClaim];
  return isName(tenant) ? { issuer, subject, tenant } : undefined;
}

export function callerFields(caller: Caller | undefined): Record<"issuer" | "caller" | "tenant", string | undefined> {
  return { issuer: caller?.issuer, caller: caller?.subject, tenant: caller?.tenant };
}

/** What people know the caller as, where the subject is only an id. Whoever owns the account may have chosen it. */
export function displayNameOf(claims: Readonly<Record<string, unknown>> | undefined): string | undefined {
  const name = [claims?.preferred_username, claims?.email].find(isName);
  return name === claims?.sub ? undefined : name?.slice(0, 128);
}
