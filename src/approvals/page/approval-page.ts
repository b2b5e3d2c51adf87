// One approval, in the order of a decision: the call, who is behind it, what they claim, the buttons, the history.
import { html } from "hono/html";
import { factsOf, sentenceOf } from "../../audit/timeline.js";
import type { RecordedEntry } from "../../audit/trail.js";
import { type Approval, isParty, type Viewer } from "../approval.js";
import { type Decision, PAGE_SIZE } from "../ledger.js";
import { argumentList } from "./arguments.js";
import type { Page } from "./frame.js";
import { isOpen, moment, statusLine } from "./status.js";
import { exact, facts, type Html, prose, shown } from "./text.js";

const CHOICES: Readonly<Record<Decision, { label: string; effect: string }>> = {
  approve: { label: "Approve", effect: "can then run once, with exactly the arguments above." },
  deny: { label: "Deny", effect: "will not run on this request. That is final." },
  revoke: { label: "Revoke", effect: "will not run on this approval. That is final." },
};

const optional = (text: string | undefined): Html | undefined => (text === undefined ? undefined : exact(text));

function verified(approval: Approval): Html {
  const isForAnother = approval.executor !== approval.requester;
  return html`<section class="verified" aria-labelledby="verified">
    <h2 id="verified">Verified by Waybill</h2>
    <p class="note">Exactly what can run, and who asks.</p>
    ${argumentList(approval.arguments)}
    ${facts([
      ["Asked by", exact(approval.requester)],
      [
        "Run only by",
        html`${exact(approval.executor)}${isForAnother && html`<p class="caution">Named by the requester.</p>`}`,
      ],
      ["Tenant", optional(approval.tenant)],
      ["Needs role", exact(approval.role)],
      ["Decided by", optional(approval.approver)],
      ["Expires", isOpen(approval) ? moment(approval.expiresAt) : undefined],
    ])}
  </section>`;
}

function claimed({ reason, proposedBy, incidentId, taskId, evidence = [] }: Approval): Html {
  const references = html`<ul>${evidence.map((reference) => html`<li>${exact(reference)}</li>`)}</ul>`;
  return html`<section class="claimed" aria-labelledby="claimed">
    <h2 id="claimed">Claimed by the requester</h2>
    <p class="note">Unchecked. It may be wrong.</p>
    <blockquote>${prose(reason)}</blockquote>
    ${facts([
      ["Proposed by", optional(proposedBy)],
      ["Incident", optional(incidentId)],
      ["Task", optional(taskId)],
      ["Evidence", evidence.length > 0 ? references : "None given"],
    ])}
  </section>`;
}

/** Two taps in two places, so that one stray tap, or a double one, decides nothing. */
function choice({ approvalId, tool, server }: Approval, decision: Decision): Html {
  const { label, effect } = CHOICES[decision];
  return html`<details class="choice ${decision}">
    <summary>${label}…</summary>
    <form method="post" action="/approvals/${approvalId}/${decision}">
      <p>${exact(tool)} on ${exact(server)} ${effect}</p>
      <button>Yes, ${decision}</button>
    </form>
  </details>`;
}

function choices(approval: Approval, viewer: Viewer): Html {
  const isOwn = isParty(approval, viewer);
  const mayDecide = approval.status === "pending" && !isOwn;
  const offered: Decision[] = mayDecide ? ["approve", "deny"] : ["revoke"];
  return html`<section aria-labelledby="decision">
    <h2 id="decision">Your decision</h2>
    ${isOwn && html`<p class="note">You asked for this call or will make it, so you can only revoke it.</p>`}
    <div class="sides">${offered.map((decision) => choice(approval, decision))}</div>
  </section>`;
}

function event(entry: RecordedEntry): Html {
  // What was asked for is above, in full.
  const rows = factsOf(entry.event.startsWith("approval_") ? { ...entry, details: undefined } : entry);
  return html`<li>
    ${moment(entry.time)}
    <details><summary>${shown(sentenceOf(entry))}</summary>${facts(rows.map(([name, value]) => [name, exact(value)]))}</details>
  </li>`;
}

export function approvalPage(approval: Approval, history: readonly RecordedEntry[], viewer: Viewer, now: number): Page {
  const { approvalId, tool, server, digest } = approval;
  const body = html`${statusLine(approval, now)}
    <h1>${exact(tool)} <small>on ${exact(server)}</small></h1>
    <div class="sides">${verified(approval)}${claimed(approval)}</div>
    ${isOpen(approval) && choices(approval, viewer)}
    <section aria-labelledby="history">
      <h2 id="history">History</h2>
      <ol class="history">${history.map(event)}</ol>
      ${history.length === PAGE_SIZE && html`<p class="caution">These are the first ${PAGE_SIZE} rows. For all, run ${exact(`waybill audit --approval ${approvalId}`)}.</p>`}
    </section>
    <footer>${facts([
      ["Approval", exact(approvalId)],
      ["Digest", exact(digest)],
      ["Shown at", moment(new Date(now))],
    ])}</footer>`;
  return { title: `${tool} on ${server}`, body };
}
