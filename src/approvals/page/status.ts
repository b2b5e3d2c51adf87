// Where an approval stands, and for how long, in words.
import { html } from "hono/html";
import type { Approval, Status } from "../approval.js";
import type { Html } from "./text.js";

const LABELS: Readonly<Record<Status, string>> = {
  pending: "Needs a decision",
  approved: "Approved, not yet used",
  spent: "Approved and used",
  denied: "Denied",
  revoked: "Revoked",
  expired: "Expired",
};

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Rounded down, in the largest unit that fits twice. */
function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= 2 * each) ?? ["second", 1000];
  return Math.max(0, Math.floor(ms / size)).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

/** In UTC, since a page with no script cannot know its reader's zone. */
export function moment(time: string | Date): Html {
  const iso = new Date(time).toISOString();
  return html`<time datetime="${iso}">${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC</time>`;
}

export function isOpen({ status }: Approval): boolean {
  return status === "pending" || status === "approved";
}

export function statusLine(approval: Approval, now: number): Html {
  const { status, expiresAt } = approval;
  const left = isOpen(approval) && html` <span>${duration(Date.parse(expiresAt) - now)} left</span>`;
  return html`<p class="status ${status}"><strong>${LABELS[status]}</strong>${left}</p>`;
}
