// An agent's page token can spell out someone else's task id, so callers get it sealed.
import { EncryptJWT, jwtDecrypt } from "jose";

export interface Page {
  /** The agent's own token. */
  readonly token: string;
  /** How many of the caller's tasks came before. */
  readonly seen: number;
}

/** Only the same `reader` can open it. */
export function sealPage(secret: Uint8Array, reader: string, page: Page): Promise<string> {
  return new EncryptJWT({ ...page })
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .setAudience(reader)
    .encrypt(secret);
}

/** Undefined unless it was sealed for this reader. */
export async function openPage(secret: Uint8Array, reader: string, sealed: string): Promise<Page | undefined> {
  const opened = await jwtDecrypt<Page>(sealed, secret, { audience: reader }).catch(() => undefined);
  return opened?.payload;
}
