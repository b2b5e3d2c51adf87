import { type Command, InvalidArgumentError } from "commander";
import { duration } from "../config/values.js";
import { configOption } from "./options.js";

export interface AuditOptions
  extends Partial<Record<"config" | "incident" | "trace" | "task" | "approval" | "caller", string>> {
  readonly since?: Date;
  readonly json?: boolean;
}

function parseSince(text: string): Date {
  const ago = duration.safeParse(text).data;
  const ms = ago === undefined ? (/^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN) : Date.now() - ago;
  const time = new Date(ms);
  if (Number.isNaN(time.getTime()))
    throw new InvalidArgumentError("Write an age such as 2h, or a time such as 2026-03-01T02:00Z.");
  return time;
}

export function addAudit(program: Command): void {
  program
    .command("audit")
    .description("print the audit trail as a timeline; filters combine")
    .addOption(configOption())
    .option("--incident <id>", "only rows of this incident")
    .option("--trace <id>", "only rows of this trace")
    .option("--task <id>", "only rows of this A2A task")
    .option("--approval <id>", "only rows of this approval")
    .option("--caller <subject>", "only what this caller did")
    .option("--since <time>", "an age such as 2h, or a time such as 2026-03-01T02:00Z", parseSince)
    .option("--json", "print a JSON array")
    // `serve` loads none of the store while the gate is off.
    .action(async (options: AuditOptions) => (await import("./audit-trail.js")).printAudit(options));
}
