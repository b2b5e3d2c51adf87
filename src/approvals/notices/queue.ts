// Notices wait in the store. Each is added in the transaction of the change that it tells of, so none is ever lost.
import { randomBytes } from "node:crypto";
import { digestOf } from "../../base/digest.js";
import type { Config, Destination } from "../../config/config.js";
import type { ApprovalRow, Database } from "../../store/tables.js";
import { type Approval, viewOf } from "../view.js";

export type Occasion = "requested" | "approved" | "denied" | "revoked" | "ran";

/** In the form that Standard Webhooks recommends. */
export interface Notice {
  readonly type: `approval.${Occasion}`;
  readonly timestamp: string;
  readonly data: Omit<Approval, "arguments" | "digest" | "error" | "evidence"> & Partial<Pick<Approval, "arguments">>;
}

/** Replicas with different configs must agree on whom a notice is for. A new key does not change that. */
export function idOf({ url, format, withArguments }: Destination): string {
  return digestOf([url, format, withArguments]);
}

export async function announce(db: Database, config: Config, row: ApprovalRow, occasion: Occasion): Promise<void> {
  const destinations = new Map(config.approvals?.notify.map((each) => [idOf(each), each]));
  if (destinations.size === 0) return;
  const now = Date.now();
  // A digest gives away arguments that are easy to guess, and an error or evidence may quote them.
  const { arguments: values, digest: _digest, error: _error, evidence: _evidence, ...data } = viewOf(config, row, now);
  const rows = [...destinations].map(([destination, { withArguments }]) => {
    const notice: Notice = {
      type: `approval.${occasion}`,
      timestamp: new Date(now).toISOString(),
      data: withArguments ? { ...data, arguments: values } : data,
    };
    const id = `msg_${randomBytes(16).toString("hex")}`;
    return { id, destination, payload: JSON.stringify(notice), created_at: now, due_at: now, attempts: 0 };
  });
  await db.insertInto("notices").values(rows).execute();
}
