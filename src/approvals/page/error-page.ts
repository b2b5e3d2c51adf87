// Whatever goes wrong, the page says whether anything was decided, and leads back to the request.
import type { Context } from "hono";
import { html } from "hono/html";
import type { ApprovalError } from "../approval.js";
import type { Environment } from "../http.js";
import { pathOf, respond } from "./frame.js";
import { type Html, shown } from "./text.js";

const TITLES: Readonly<Record<number, string>> = {
  401: "You are not signed in",
  404: "Not found",
  503: "Something is down",
};

function wayOn(context: Context<Environment>, { status, reason }: ApprovalError): Html {
  const { signIn, ledger } = context.var;
  const link = (href: string, words: string): Html => html`<p><a class="button" href="${href}">${words}</a></p>`;
  const path = pathOf(context);
  // With an issuer that remembers the account, trying again would only fail again.
  const another = link(`/approvals/sign-out?${new URLSearchParams({ to: path })}`, "Use another account");
  if (status === 404 && ledger && signIn) return another;
  if (status === 404) return html``;
  if (status !== 401) return link(path, context.req.method === "POST" ? "See where this approval stands" : "Try again");
  if (!signIn) return html`<p>For browsers to sign in, the gateway's operator must set approvals.signIn.</p>`;
  return html`${link(path, "Sign in again")}${(reason === "sign_in_failed" || context.req.method === "GET") && another}`;
}

export function errorPage(context: Context<Environment>, error: ApprovalError): Response | Promise<Response> {
  const { status, message } = error;
  // The store may have taken a decision, and failed to say so.
  const ofDecision = status === 503 ? "Your decision may not have been recorded" : "Nothing was decided";
  const title = context.req.method === "POST" ? ofDecision : (TITLES[status] ?? "Refused");
  const body = html`<h1>${title}</h1>
    <p>${shown(message)}</p>
    ${wayOn(context, error)}`;
  return respond(context, { title, body }, status);
}
