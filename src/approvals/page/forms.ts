// A form belongs to the account to which it was shown, and so does the reason that was typed into it.
import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { fullDigestOf } from "../../base/digest.js";
import type { Caller } from "../../identity/caller.js";
import type { Store } from "../../store/store.js";

/** The name of the hidden field that holds a form's stamp. */
export const STAMP = "account";
const KEEP_DRAFTS_MS = 86_400_000;

export const accountOf = ({ issuer, subject, tenant }: Caller): string => fullDigestOf([issuer, subject, tenant]);

/** One account's forms on one approval's page. */
export interface Form {
  readonly approvalId: string;
  readonly account: string;
}

export class Forms {
  constructor(private readonly store: Store) {}

  /** Says whose form it is. It is signed, since it lets someone whose sign-in has expired leave a draft. */
  async stampOf({ approvalId, account }: Form): Promise<string> {
    const key = await this.store.secret("forms");
    return `${account}.${createHmac("sha256", key).update(`${approvalId} ${account}`).digest("base64url")}`;
  }

  /** Undefined unless we gave out that stamp for this approval. */
  async stamped(approvalId: string, stamp: string): Promise<Form | undefined> {
    const form = { approvalId, account: stamp.split(".")[0] ?? "" };
    const digest = (text: string): Buffer => hash("sha256", text, "buffer");
    return timingSafeEqual(digest(stamp), digest(await this.stampOf(form))) ? form : undefined;
  }

  /** In the store, since a reason can be too long for a cookie or an address. */
  async keepDraft({ approvalId, account }: Form, reason: string): Promise<void> {
    const draft = { reason, saved_at: Date.now() };
    await (await this.store.ready())
      .insertInto("drafts")
      .values({ approval_id: approvalId, account, ...draft })
      .onConflict((conflict) => conflict.columns(["approval_id", "account"]).doUpdateSet(draft))
      .execute();
  }

  async draftOf({ approvalId, account }: Form): Promise<string | undefined> {
    const draft = await (await this.store.ready())
      .selectFrom("drafts")
      .select("reason")
      .where((row) => row.and({ approval_id: approvalId, account }))
      .executeTakeFirst();
    return draft?.reason;
  }

  async dropDraft({ approvalId, account }: Form): Promise<void> {
    await (await this.store.ready())
      .deleteFrom("drafts")
      .where((row) => row.and({ approval_id: approvalId, account }))
      .execute();
  }

  async dropOldDrafts(): Promise<void> {
    await (await this.store.ready())
      .deleteFrom("drafts")
      .where("saved_at", "<", Date.now() - KEEP_DRAFTS_MS)
      .execute();
  }
}
