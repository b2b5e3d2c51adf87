// What every page shares: the document around it, and the headers that lock it down.
import { hash } from "node:crypto";
import { html, raw } from "hono/html";
import type { Viewer } from "../approval.js";
import { STYLE } from "./style.js";
import { exact, type Html } from "./text.js";

export interface Page {
  readonly title: string;
  readonly body: Html;
}

export const PAGE_HEADERS = {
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

export function framed({ title, body }: Page, viewer: Viewer | undefined): Html {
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
    <header><a href="/approvals">All approvals</a>${viewer && html` <span>You are ${exact(viewer.subject)}</span>`}</header>
    <main>${body}</main>
  </body>
</html>`;
}
