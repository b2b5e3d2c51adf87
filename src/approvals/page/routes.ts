// The approver's page. It has the API's addresses, and answers whoever asks for HTML.
import { type Context, Hono } from "hono";
import { accepts } from "hono/accepts";
import { ApprovalError } from "../approval.js";
import type { Ruling } from "../deciding.js";
import { DECISION_PATH, type Environment, rulingIn, selectionIn } from "../http.js";
import type { Approval } from "../view.js";
import { approvalPage } from "./approval-page.js";
import { respond } from "./frame.js";
import { listPage } from "./list-page.js";

export function wantsPage(context: Context): boolean {
  const supports = ["application/json", "text/html"];
  return context.req.path !== "/mcp" && accepts(context, { header: "Accept", supports, default: "" }) === "text/html";
}

/** `late` is a decision of the viewer's that came after another. */
async function showApproval(context: Context<Environment>, id: string, late?: Ruling): Promise<Response> {
  const { ledger } = context.var;
  const approval = await ledger.get(id);
  const page = approvalPage({ approval, history: await ledger.history(id), viewer: ledger.viewer, late }, Date.now());
  return respond(context, page, late ? 409 : 200);
}

/** As after a second tap on the same button. */
function isMadeAlready({ approver, revoker, status }: Approval, { decision }: Ruling, subject: string): boolean {
  if (decision === "revoke") return revoker === subject;
  return approver === subject && (status === "denied") === (decision === "deny");
}

async function takeDecision(context: Context<Environment>): Promise<Response> {
  const { ledger } = context.var;
  const ruling = await rulingIn(context);
  try {
    await ledger.decide(ruling.id, ruling);
  } catch (error) {
    if (!(error instanceof ApprovalError) || error.status !== 409) throw error;
    if (!isMadeAlready(await ledger.get(ruling.id), ruling, ledger.viewer.subject))
      return showApproval(context, ruling.id, ruling);
  }
  return context.redirect(`/approvals/${ruling.id}`, 303);
}

export function pages(): Hono<Environment> {
  const forBrowsers =
    (answer: (context: Context<Environment>) => Promise<Response>) =>
    (context: Context<Environment>, next: () => Promise<void>) =>
      wantsPage(context) ? answer(context) : next();
  return new Hono<Environment>()
    .get(
      "/",
      forBrowsers(async (context) =>
        respond(context, await listPage(context.var.ledger, selectionIn(context), context.req.query("before"))),
      ),
    )
    .get(
      "/:id",
      forBrowsers((context) => showApproval(context, context.req.param("id") ?? "")),
    )
    .post(DECISION_PATH, forBrowsers(takeDecision));
}
