// Where an approval stands, and for how long, in words.
import { html } from "hono/html";
import { counted } from "../../base/counted.js";
import { type ApprovalStatus, isOpen } from "../approval.js";
import type { Approval } from "../view.js";
import type { Html } from "./text.js";

/** The tone is a class of the style. Only what has gone well, or may still, is green. */
type Standing = readonly [label: string, tone: "waiting" | "good" | "bad" | "unsure" | "over"];

const BY_STATUS: Readonly<Record<ApprovalStatus, Standing>> = {
  pending: ["Needs a decision", "waiting"],
  approved: ["Approved, not yet used", "good"],
  spent: ["Used", "unsure"],
  denied: ["Denied", "bad"],
  revoked: ["Revoked", "bad"],
  expired: ["Expired", "over"],
};

const BY_OUTCOME: Readonly<Record<string, Standing>> = {
  running: ["Running now", "waiting"],
  ok: ["Ran and succeeded", "good"],
  tool_error: ["Ran and failed", "bad"],
  rpc_error: ["Ran and failed", "bad"],
  input_required: ["Ran and stopped for input", "bad"],
  task: ["Started as a task, result unknown", "unsure"],
  cut: ["Cut off: it may have run", "unsure"],
  lost: ["Outcome lost: it may have run", "unsure"],
};

const OUTDATED: Standing = ["Approved, but void: the rules have changed", "over"];

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Rounded down, in the largest unit that fits twice, or exactly. */
export function durationInWords(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= 2 * each || ms === each) ?? ["second", 1000];
  return counted(Math.max(0, Math.floor(ms / size)), unit);
}

/** In UTC, since a page with no script cannot know its reader's zone. */
export function moment(time: string | Date): Html {
  const iso = new Date(time).toISOString();
  return html`<time datetime="${iso}">${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC</time>`;
}

export function standingOf({ status, outcome, outdated, blocked }: Approval): Standing {
  if (outdated) return OUTDATED;
  if (blocked) return [`${status === "pending" ? "Needs a decision" : "Approved"}, but held back by a block`, "unsure"];
  return BY_OUTCOME[outcome ?? ""] ?? BY_STATUS[status];
}

function timeOf(approval: Approval, now: number): Html | undefined {
  const { status, expiresAt, outdated } = approval;
  if (status === "expired") return html`at ${moment(expiresAt)}`;
  if (!isOpen(approval) || outdated) return undefined;
  return html`${durationInWords(Date.parse(expiresAt) - now)} left to ${status === "pending" ? "decide" : "run"}`;
}

export function statusLine(approval: Approval, now: number): Html {
  const [label, tone] = standingOf(approval);
  const time = timeOf(approval, now);
  return html`<p class="status ${tone}"><strong>${label}</strong>${time && html` <span>${time}</span>`}</p>`;
}
