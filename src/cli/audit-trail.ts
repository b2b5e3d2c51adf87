import { once } from "node:events";
import { existsSync } from "node:fs";
import { factsOf, sentenceOf } from "../audit/timeline.js";
import { entries, type RecordedEntry } from "../audit/trail.js";
import { loadConfig } from "../config/load.js";
import { InputError } from "../config/yaml-file.js";
import { StoreError } from "../store/engine.js";
import { openStore } from "../store/store.js";
import type { AuditOptions } from "./audit.js";
import { printable } from "./output.js";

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

export async function printAudit({
  config,
  incident,
  trace,
  task,
  approval,
  caller,
  since,
  json = false,
}: AuditOptions): Promise<void> {
  const settings = loadConfig(config).store;
  if (settings.kind === "sqlite" && !existsSync(settings.file)) {
    throw new InputError(`store: ${settings.file} does not exist; give the gate's config with --config`);
  }
  const store = await openStore(settings, unreadable);
  const filter = { incidentId: incident, traceId: trace, taskId: task, approvalId: approval, caller, since };
  await printTrail(entries(await store.ready(), filter), json).catch(unreadable);
  await store.close();
}
