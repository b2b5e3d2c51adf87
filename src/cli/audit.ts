import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { factsOf, sentenceOf } from "../audit/timeline.js";
import { entries, type RecordedEntry } from "../audit/trail.js";
import { loadConfig } from "../config/load.js";
import { duration } from "../config/values.js";
import { InputError } from "../config/yaml-file.js";
import { StoreError } from "../store/engine.js";
import { configOption } from "./options.js";
import { printable } from "./output.js";

interface Options extends Partial<Record<"config" | "incident" | "trace" | "task" | "approval" | "caller", string>> {
  readonly since?: Date;
  readonly json?: boolean;
}

function parseSince(text: string): Date {
  const ago = duration.safeParse(text).data;
  const time = ago === undefined ? (/^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN) : Date.now() - ago;
  if (Number.isNaN(time))
    throw new InvalidArgumentError("Write an age such as 2h, or a time such as 2026-03-01T02:00Z.");
  return new Date(time);
}

function describe(entry: RecordedEntry): string {
  const oneLine = (text: string): string => printable(text).replaceAll("\n", "\\n");
  const facts = factsOf(entry).map(([name, value]) => `    ${oneLine(`${name}: ${value}`)}\n`);
  return `${entry.time.toISOString()}  ${oneLine(sentenceOf(entry))}\n${facts.join("")}`;
}

/** Every row has every field. */
function asJson(entry: RecordedEntry): string {
  return JSON.stringify(Object.fromEntries(Object.entries(entry).map(([key, value]) => [key, value ?? null])));
}

async function printTrail(rows: AsyncIterable<RecordedEntry>, json: boolean): Promise<void> {
  let count = 0;
  for await (const entry of rows) {
    const text = json ? `${count === 0 ? "[" : ","}\n${asJson(entry)}` : describe(entry);
    count++;
    if (!process.stdout.write(text)) await once(process.stdout, "drain");
  }
  if (json) console.log(count === 0 ? "[]" : "\n]");
  else if (count === 0) console.error("No row of the audit trail matches.");
}

function unreadable(error: unknown): never {
  if (!(error instanceof StoreError)) throw error;
  throw new InputError(`store: cannot be read (${error.message}); check that it is up, and the config's store`);
}

async function audit({ config, incident, trace, task, approval, caller, since, json = false }: Options): Promise<void> {
  const settings = loadConfig(config).store;
  if (settings.kind === "sqlite" && !existsSync(settings.file)) {
    throw new InputError(`store: ${settings.file} does not exist; give the gate's config with --config`);
  }
  const store = await (await import("../store/store.js")).openStore(settings, unreadable);
  const filter = { incidentId: incident, traceId: trace, taskId: task, approvalId: approval, caller, since };
  await printTrail(entries(await store.ready(), filter), json).catch(unreadable);
  await store.close();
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
    .action(audit);
}
