// A backend's page token can spell out someone else's task id, so callers get it sealed.
import { EncryptJWT, jwtDecrypt } from "jose";
import type { Store } from "../store/store.js";

const SECRET = "page tokens";

export interface PagePosition {
  /** The backend's own token. */
  readonly token: string;
  /** How many of the caller's tasks came before. */
  readonly seen: number;
}

/** Only the same `reader` can open it. */
export async function sealPage(store: Store, reader: string, page: PagePosition): Promise<string> {
  return new EncryptJWT({ ...page })
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .setAudience(reader)
    .encrypt(await store.secret(SECRET));
}

/** Undefined unless it was sealed for this reader. */
export async function openPage(store: Store, reader: string, sealed: string): Promise<PagePosition | undefined> {
  const secret = await store.secret(SECRET);
  const opened = await jwtDecrypt<PagePosition>(sealed, secret, { audience: reader }).catch(() => undefined);
  return opened?.payload;
}
