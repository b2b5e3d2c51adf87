// One approval, in the order of a decision: where it stands, the call, what is claimed, the buttons, the history.
import { html } from "hono/html";
import { factsOf, sentenceOf } from "../../audit/timeline.js";
import { isOpen, isParty, type Viewer } from "../approval.js";
import type { Ruling } from "../deciding.js";
import { type Happening, MAX_EVENTS } from "../history.js";
import type { Approval } from "../view.js";
import { argumentList } from "./arguments.js";
import { choices, termsOf } from "./choices.js";
import type { Page } from "./frame.js";
import { decisions, person } from "./people.js";
import { duration, moment, standingOf, statusLine } from "./status.js";
import { exact, exactForm, facts, type Html, legendFor, prose, shown } from "./text.js";

export interface Viewing {
  readonly approval: Approval;
  readonly history: readonly Happening[];
  readonly viewer: Viewer;
  /** A decision of the viewer's that came after another. */
  readonly late: Ruling | undefined;
}

const optional = (text: string | undefined): Html | undefined => (text === undefined ? undefined : exact(text));

function lateness({ approval, late }: Viewing): Html | undefined {
  if (!late) return undefined;
  const way = approval.status === "approved" ? " It has not run yet, so you can still revoke it below." : "";
  return html`<p class="alert" role="alert">Too late to ${late.decision}, so this changed nothing.${way}</p>`;
}

function standing({ approval, viewer }: Viewing): Html {
  const { status, error, outcome, ttlSeconds } = approval;
  const terms = isParty(approval, viewer)
    ? `once, within ${duration(ttlSeconds * 1000)} of an approval`
    : termsOf(approval);
  return html`<div class="standing">
    ${status === "pending" && html`<p>Can run ${terms}.</p>`}
    ${decisions(approval)}
    ${outcome === "lost" && html`<p class="caution">Look at the system itself before you approve this call again.</p>`}
    ${error && html`<p>The server answered:</p><blockquote class="given">${prose(error)}</blockquote>`}
  </div>`;
}

function earlier({ earlier: requests = [] }: Approval): Html | undefined {
  if (requests.length === 0) return undefined;
  const items = requests.map((each) => {
    const [label, tone] = standingOf(each);
    return html`<li><p><strong class="${tone}">${label}</strong>. <a href="/approvals/${each.approvalId}">Asked at ${moment(each.createdAt)}</a></p>${decisions(each)}</li>`;
  });
  return html`<section class="earlier" aria-labelledby="earlier"><h2 id="earlier">The same call was asked for before</h2><ul>${items}</ul></section>`;
}

function verified(approval: Approval): Html {
  const { requester, executor } = approval;
  const values = argumentList(approval.arguments);
  const caution = executor !== requester && html`<p class="caution">Named by the requester.</p>`;
  return html`<section class="verified" aria-labelledby="verified">
    <h2 id="verified">Verified by Waybill</h2>
    <p class="note">Exactly what can run, and who asks.</p>
    ${values}${legendFor(values)}
    ${facts([
      ["Asked by", person(approval, requester)],
      ["Run only by", html`${person(approval, executor)}${caution}`],
      ["Tenant", optional(approval.tenant)],
      ["Needs role", exact(approval.role)],
      ["Expires", isOpen(approval) ? moment(approval.expiresAt) : undefined],
    ])}
  </section>`;
}

function claimed({ reason, proposedBy, incidentId, taskId, evidence = [] }: Approval): Html {
  const references = html`<ul>${evidence.map((reference) => html`<li>${exact(reference)}</li>`)}</ul>`;
  const claims = html`${reason ? html`<blockquote>${prose(reason)}</blockquote>` : html`<p>No reason was given.</p>`}
    ${/[^ -~]/.test(reason) && exactForm(reason)}
    ${facts([
      ["Proposed by", optional(proposedBy)],
      ["Incident", optional(incidentId)],
      ["Task", optional(taskId)],
      ["Evidence", evidence.length > 0 ? references : "None given"],
    ])}`;
  return html`<section class="claimed" aria-labelledby="claimed">
    <h2 id="claimed">Claimed by the requester</h2>
    <p class="note">Unchecked. It may be wrong.</p>
    ${claims}${legendFor(claims)}
  </section>`;
}

function event({ entry, count, last }: Happening, { names = {} }: Approval): Html {
  // What was asked for, and why it was refused, is above in full.
  const rows = factsOf(entry.event.startsWith("approval_") ? { ...entry, details: undefined } : entry);
  const { caller = "" } = entry;
  const sentence = sentenceOf(Object.hasOwn(names, caller) ? { ...entry, caller: names[caller] } : entry);
  const details = [["subject", caller], ...rows].map(([name = "", value = ""]) => [name, exact(value)] as const);
  return html`<li>
    ${moment(entry.time)}${count > 1 && html`<span class="note">, ${count.toLocaleString("en")} times, until ${moment(last)}</span>`}
    <details><summary>${shown(sentence)}</summary>${facts(details)}</details>
  </li>`;
}

export function approvalPage(viewing: Viewing, now: number): Page {
  const { approval, history, viewer, late } = viewing;
  const { approvalId, tool, server, digest } = approval;
  const body = html`${lateness(viewing)}${statusLine(approval, now)}
    <h1>${exact(tool)} <small>on ${exact(server)}</small></h1>
    ${standing(viewing)}${earlier(approval)}
    <div class="sides">${verified(approval)}${claimed(approval)}</div>
    ${choices(approval, viewer, late?.reason)}
    <section aria-labelledby="history">
      <h2 id="history">History</h2>
      <ol class="history">${history.map((each) => event(each, approval))}</ol>
      ${history.length >= MAX_EVENTS && html`<p class="caution">There may be more. For all, run ${exact(`waybill audit --approval ${approvalId}`)}.</p>`}
    </section>
    <footer>${facts([
      ["Approval", exact(approvalId)],
      ["Digest", exact(digest)],
      ["Shown at", moment(new Date(now))],
    ])}</footer>`;
  return { title: `${tool} on ${server}`, body };
}
