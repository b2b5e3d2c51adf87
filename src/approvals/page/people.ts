// Who decided what on an approval, and what came of it.
import { html } from "hono/html";
import type { Approval } from "../view.js";
import { moment } from "./status.js";
import { type Html, named, quoted } from "./text.js";

export function person({ names = {} }: Approval, subject: string): Html {
  return named(subject, Object.hasOwn(names, subject) ? names[subject] : undefined);
}

export function deciders(approval: Approval): Html {
  const { status, approver, decidedAt, revoker, revokedAt } = approval;
  const by = (verb: string, subject: string | undefined, time: string | undefined): Html | undefined =>
    subject && time ? html`<p>${verb} by ${person(approval, subject)} at ${moment(time)}</p>` : undefined;
  return html`${by(status === "denied" ? "Denied" : "Approved", approver, decidedAt)}${by("Revoked", revoker, revokedAt)}`;
}

export function decisions(approval: Approval): Html {
  const { status, revoker, decisionReason } = approval;
  const wasUnderWay = revoker !== undefined && status === "spent";
  return html`${deciders(approval)}
    ${wasUnderWay && html`<p class="caution">The call was already under way, and revoking did not stop it.</p>`}
    ${decisionReason && quoted(decisionReason)}`;
}
