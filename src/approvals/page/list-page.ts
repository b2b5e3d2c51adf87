// The approvals that a viewer may see. There are no buttons here: a row does not show the whole call.
import { html } from "hono/html";
import type { Approval, Status } from "../approval.js";
import { type Ledger, PAGE_SIZE } from "../ledger.js";
import type { Page } from "./frame.js";
import { moment, statusLine } from "./status.js";
import { clipped, exact, type Html } from "./text.js";

function item(approval: Approval, now: number): Html {
  const { approvalId, tool, server, requester, createdAt } = approval;
  return html`<li>
    ${statusLine(approval, now)}
    <h3><a href="/approvals/${approvalId}">${exact(tool)} <small>on ${exact(server)}</small></a></h3>
    <p>${exact(clipped(JSON.stringify(approval.arguments), 100))}</p>
    <p class="note">Asked by ${exact(requester)} at ${moment(createdAt)}</p>
  </li>`;
}

/** With no `status`, this is the history, which leaves out what is pending. */
async function group(ledger: Ledger, status: Status | undefined, before: string | undefined): Promise<Html> {
  const found = await ledger.list({ status, before });
  const approvals = found.filter((each) => status || each.status !== "pending");
  const last = found[PAGE_SIZE - 1]?.approvalId;
  const older = last && new URLSearchParams({ ...(status && { status }), before: last }).toString();
  const now = Date.now();
  return html`<section>
    <h2>${status === "pending" ? "Pending" : "History"}</h2>
    ${approvals.length > 0 ? html`<ul class="approvals">${approvals.map((each) => item(each, now))}</ul>` : html`<p class="note">Nothing here.</p>`}
    ${older && html`<p><a href="/approvals?${older}">Older</a></p>`}
  </section>`;
}

export async function listPage(ledger: Ledger, status: Status | undefined, before: string | undefined): Promise<Page> {
  const statuses = status || before ? [status] : ["pending" as const, undefined];
  const groups = await Promise.all(statuses.map((each) => group(ledger, each, before)));
  return { title: "Approvals", body: html`<h1>Approvals</h1>${groups}` };
}
