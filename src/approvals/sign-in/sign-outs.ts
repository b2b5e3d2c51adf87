// A cookie stays valid in any copy of it, so a sign-out is recorded where every replica looks.
import { hash } from "node:crypto";
import type { Store } from "../../store/store.js";

/** For replicas whose clocks differ, and the leeway that a token's expiry gets. */
const MARGIN_MS = 3_600_000;

/** What a person signs out of: a session of the page, or the token that Envoy's own filter keeps in a cookie. */
export interface SignInCredential {
  readonly id: string;
  readonly expiresAt: number;
}

/** For a verified token. Its signature is left out, since that can be written in several ways. */
export function tokenCredential(authorization: string, expirySeconds: unknown): SignInCredential {
  const signed = /(\S+)\.\S*$/.exec(authorization)?.[1] ?? "";
  return { id: hash("sha256", signed), expiresAt: Number(expirySeconds) * 1000 };
}

export class SignOuts {
  constructor(private readonly store: Store) {}

  async add({ id, expiresAt }: SignInCredential): Promise<void> {
    await (await this.store.ready())
      .insertInto("sign_outs")
      .values({ id, keep_until: expiresAt + MARGIN_MS })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async has({ id }: SignInCredential): Promise<boolean> {
    const query = (await this.store.ready()).selectFrom("sign_outs").select("id").where("id", "=", id);
    return (await query.executeTakeFirst()) !== undefined;
  }

  async forgetExpired(): Promise<void> {
    await (await this.store.ready()).deleteFrom("sign_outs").where("keep_until", "<", Date.now()).execute();
  }
}
