// Whatever goes wrong, the page says whether anything was decided, and leads back to the request.
import type { Context } from "hono";
import { html } from "hono/html";
import type { ApprovalError } from "../approval.js";
import type { Environment } from "../http.js";
import { SIGNED_OUT_PATH } from "../sign-in/routes.js";
import { pathOf, respond } from "./frame.js";
import { type Html, quoted, shown } from "./text.js";

const TITLES: Readonly<Record<number, string>> = {
  401: "You are not signed in",
  404: "Not found",
  503: "Something is down",
};

const isSigningOut = ({ req }: Context): boolean => req.path === "/approvals/sign-out";

function wayOn(context: Context<Environment>, { status, reason }: ApprovalError): Html {
  const { signIn, ledger, posted } = context.var;
  const link = (href: string, words: string): Html => html`<p><a class="button" href="${href}">${words}</a></p>`;
  const path = pathOf(context);
  // With an issuer that remembers the account, trying again would only fail again.
  const another = link(`/approvals/sign-out?${new URLSearchParams({ to: path })}`, "Use another account");
  if (isSigningOut(context) && status === 503)
    return link(`/approvals/sign-out${new URL(context.req.url).search}`, "Try again");
  if (status === 404 && ledger && signIn) return another;
  if (status === 404) return html``;
  if (status !== 401) return link(path, context.req.method === "POST" ? "See where this approval stands" : "Try again");
  // Envoy's filter has to drop its cookies first.
  if (!signIn && reason === "signed_out") return link(SIGNED_OUT_PATH, "Sign in again");
  if (!signIn && posted?.form) return link(path, "Sign in again");
  if (!signIn) return html`<p>For browsers to sign in, the gateway's operator must set approvals.signIn.</p>`;
  return html`${link(path, "Sign in again")}${(reason === "sign_in_failed" || context.req.method === "GET") && another}`;
}

function titleOf(context: Context, { status }: ApprovalError): string {
  if (isSigningOut(context) && status === 503) return "You are still signed in";
  if (context.req.method !== "POST") return TITLES[status] ?? "Refused";
  // The store may have taken a decision, and failed to say so.
  return status === 503 ? "Your decision may not have been recorded" : "Nothing was decided";
}

function typedReason({ var: { posted } }: Context<Environment>, { status }: ApprovalError): Html | undefined {
  if (!posted?.reason) return undefined;
  const isKept = posted.form !== undefined && status !== 503;
  const fate = isKept
    ? "It will be in the form when the account that typed it opens the request again."
    : "Copy it before you go on.";
  return html`<p>This reason was typed. ${fate}</p>${quoted(posted.reason)}`;
}

export function errorPage(context: Context<Environment>, error: ApprovalError): Response | Promise<Response> {
  const title = titleOf(context, error);
  const body = html`<h1>${title}</h1>
    <p>${shown(error.message)}</p>
    ${typedReason(context, error)}
    ${wayOn(context, error)}`;
  return respond(context, { title, body }, error.status);
}
