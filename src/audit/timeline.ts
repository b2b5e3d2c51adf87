import type { AuditEvent, RecordedEntry } from "./trail.js";

const VERBS: Readonly<Record<AuditEvent, string>> = {
  approval_requested: "asked for approval of",
  approval_approved: "approved",
  approval_denied: "denied",
  approval_revoked: "revoked the approval of",
  approval_spent: "spent the approval of",
  handoff: "handed off with",
  call: "called",
  outcome: "got the outcome of",
  task_state: "saw a task change in",
  refused: "was refused",
  replayed: "got the stored result of",
};

/** What happened, as a sentence. */
export function sentenceOf({ caller, event, target, operation, outcome }: RecordedEntry): string {
  return `${caller ?? "someone unverified"} ${VERBS[event]} ${operation} at ${target}${outcome ? `: ${outcome}` : ""}`;
}

/** The ids and details of a row, each with its name. */
export function factsOf(entry: RecordedEntry): [name: string, value: string][] {
  const facts = {
    tenant: entry.tenant,
    task: entry.taskId,
    approval: entry.approvalId,
    approver: entry.approver,
    "incident (claimed)": entry.incidentId,
    "trace (claimed)": entry.traceId,
  };
  const details = Object.entries(entry.details ?? {}).map(([name, value]) => [name, JSON.stringify(value)]);
  return [...Object.entries(facts), ...details].filter((fact): fact is [string, string] => fact[1] !== undefined);
}
