// What every page shares: the document around it, and the headers that lock it down.
import { hash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ApprovalError } from "../approval.js";
import type { Environment } from "../http.js";
import { STYLE } from "./style.js";
import { type Html, named } from "./text.js";

export interface HtmlPage {
  readonly title: string;
  readonly body: Html;
}

const PAGE_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    `style-src 'sha256-${hash("sha256", STYLE, "base64")}'`,
    "form-action 'self'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  // Under no-referrer, the page's own forms would post "Origin: null".
  "referrer-policy": "same-origin",
};

/** The page that a request is about, to come back to. After a decision, that is its approval's. */
export function pathOf({ req }: Context): string {
  const { pathname, search } = new URL(req.url);
  return /^\/approvals\/apr_\w+/.exec(pathname)?.[0] ?? (pathname === "/approvals" ? pathname + search : "/approvals");
}

function account(context: Context<Environment>): Html | undefined {
  const viewer = context.var.ledger?.viewer;
  if (!viewer) return undefined;
  // Without `signIn`, Envoy's filter cannot come back to a page.
  const signOut = context.var.signIn
    ? html`<a href="/approvals/sign-out?${new URLSearchParams({ to: pathOf(context) }).toString()}">Sign out or switch</a>`
    : html`<a href="/approvals/sign-out">Sign out</a>`;
  return html`${signOut}<p>You are ${named(viewer.subject, viewer.name)}</p>`;
}

function framed({ title, body }: HtmlPage, context: Context<Environment>): Html {
  return html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="format-detection" content="telephone=no, date=no, address=no, email=no">
    <title>${title} · Waybill</title>
    <style>${raw(STYLE)}</style>
  </head>
  <body>
    <header><a href="/approvals">All approvals</a> ${account(context)}</header>
    <main>${body}</main>
  </body>
</html>`;
}

export function respond(
  context: Context<Environment>,
  page: HtmlPage,
  status: 200 | ApprovalError["status"] = 200,
): Response | Promise<Response> {
  return context.html(framed(page, context), status, PAGE_HEADERS);
}
