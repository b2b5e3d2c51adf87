// The approver's page. It has the API's addresses, and answers whoever asks for HTML.
import { type Context, Hono } from "hono";
import { accepts } from "hono/accepts";
import { html } from "hono/html";
import type { ApprovalError } from "../approval.js";
import { DECISION_PATH, decisionIn, type Environment, statusIn } from "../http.js";
import { approvalPage } from "./approval-page.js";
import { framed, PAGE_HEADERS, type Page } from "./frame.js";
import { listPage } from "./list-page.js";
import { shown } from "./text.js";

type Answer = Response | Promise<Response>;

const ERROR_TITLES: Readonly<Record<number, string>> = {
  401: "You are not signed in",
  404: "Not found",
  409: "Too late",
  503: "Something is down",
};

export function wantsPage(context: Context): boolean {
  const supports = ["application/json", "text/html"];
  return context.req.path !== "/mcp" && accepts(context, { header: "Accept", supports, default: "" }) === "text/html";
}

function respond(context: Context<Environment>, page: Page, status: 200 | ApprovalError["status"] = 200): Answer {
  // There is no ledger if the token was refused.
  return context.html(framed(page, context.var.ledger?.viewer), status, PAGE_HEADERS);
}

export function errorPage(context: Context<Environment>, { status, message }: ApprovalError): Answer {
  const title = ERROR_TITLES[status] ?? "Refused";
  const decidedOn = /^(\/approvals\/\w+)\/\w+$/.exec(context.req.path)?.[1];
  const body = html`<h1>${title}</h1>
    <p>${shown(message)}</p>
    ${status === 401 && html`<p>Browsers sign in through Envoy, with the recipe approver-sign-in.yaml.</p>`}
    ${decidedOn && html`<p><a href="${decidedOn}">See where this approval stands</a></p>`}`;
  return respond(context, { title, body }, status);
}

export function pages(): Hono<Environment> {
  const forBrowsers =
    (answer: (context: Context<Environment>) => Promise<Response>) =>
    (context: Context<Environment>, next: () => Promise<void>) =>
      wantsPage(context) ? answer(context) : next();
  return new Hono<Environment>()
    .get(
      "/",
      forBrowsers(async (context) => {
        const { status, before } = context.req.query();
        return respond(context, await listPage(context.var.ledger, statusIn(status), before));
      }),
    )
    .get(
      "/:id",
      forBrowsers(async (context) => {
        const { ledger } = context.var;
        const id = context.req.param("id") ?? "";
        const approval = await ledger.get(id);
        const history = await ledger.history(id);
        return respond(context, approvalPage(approval, history, ledger.viewer, Date.now()));
      }),
    )
    .post(
      DECISION_PATH,
      forBrowsers(async (context) => {
        const { id, decision } = decisionIn(context);
        const { approvalId } = await context.var.ledger.decide(id, decision);
        return context.redirect(`/approvals/${approvalId}`, 303);
      }),
    );
}
