// The buttons of an approval's page.
import { html } from "hono/html";
import { isOpen, isParty, type Viewer } from "../approval.js";
import type { Decision } from "../deciding.js";
import { MAX_REASON } from "../request.js";
import type { Approval } from "../view.js";
import { duration } from "./status.js";
import { exact, type Html } from "./text.js";

interface Choice {
  readonly label: string;
  effect(approval: Approval): string;
}

export const termsOf = ({ ttlSeconds }: Approval): string =>
  `once, within ${duration(ttlSeconds * 1000)} of your approval`;

const CHOICES: Readonly<Record<Decision, Choice>> = {
  approve: {
    label: "Approve",
    effect: (approval) => `can then run ${termsOf(approval)}, with exactly the arguments above.`,
  },
  deny: { label: "Deny", effect: () => "will not run on this request. That is final." },
  revoke: {
    label: "Revoke",
    effect: ({ status }) =>
      status === "spent"
        ? "is under way, and this does not stop it. If it turns out not to have run, it cannot be tried again."
        : "will not run on this approval. That is final.",
  },
};

/** Two taps in two places, so that one stray tap, or a double one, decides nothing. */
function choice(approval: Approval, decision: Decision, draft: string | undefined): Html {
  const { approvalId, tool, server } = approval;
  const { label, effect } = CHOICES[decision];
  const reason = html`<label>Reason, which the agent will read (optional)
    <textarea name="reason" rows="2" maxlength="${MAX_REASON}" dir="auto">${draft}</textarea></label>`;
  return html`<details class="choice ${decision}">
    <summary>${label}…</summary>
    <form method="post" action="/approvals/${approvalId}/${decision}">
      <p>${exact(tool)} on ${exact(server)} ${effect(approval)}</p>
      ${decision !== "approve" && reason}
      <button>Yes, ${decision}</button>
    </form>
  </details>`;
}

/** `draft` is the reason of a denial that came too late, so that it need not be typed again. */
export function choices(approval: Approval, viewer: Viewer, draft: string | undefined): Html | undefined {
  if (!isOpen(approval) && (approval.outcome !== "running" || approval.revoker)) return undefined;
  const isOwn = isParty(approval, viewer);
  const mayDecide = approval.status === "pending" && !isOwn;
  const offered: Decision[] = mayDecide ? ["approve", "deny"] : ["revoke"];
  return html`<section aria-labelledby="decision">
    <h2 id="decision">Your decision</h2>
    ${isOwn && html`<p class="note">You asked for this call or will make it, so you can only revoke it.</p>`}
    <div class="sides">${offered.map((decision) => choice(approval, decision, draft))}</div>
  </section>`;
}
