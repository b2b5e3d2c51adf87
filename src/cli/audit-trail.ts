import { once } from "node:events";
import { existsSync } from "node:fs";
import { detailsOf, idsOf, sentenceOf } from "../audit/timeline.js";
import { entries, type Filter, type RecordedEntry } from "../audit/trail.js";
import { loadConfig } from "../config/load.js";
import { InputError } from "../config/yaml-file.js";
import { objectText } from "../envelope/json-text.js";
import { StoreError } from "../store/engine.js";
import { openStore } from "../store/store.js";
import type { Database } from "../store/tables.js";
import type { AuditOptions } from "./audit.js";
import { printable } from "./output.js";

/** The ids that the rows were picked by are not repeated on each. */
function describe(entry: RecordedEntry, filter: Filter): string {
  const ids = idsOf(entry).filter(([, id]) => !Object.values(filter).includes(id));
  const lines = [ids, ...detailsOf(entry).map((fact) => [fact])]
    .filter((facts) => facts.length > 0)
    .map((facts) => `    ${facts.map(([name, value]) => `${name}: ${value}`).join("  ")}`);
  const oneLine = (text: string): string => `${printable(text).replaceAll("\n", "\\n")}\n`;
  return [`${entry.time.toISOString()}  ${sentenceOf(entry)}`, ...lines].map(oneLine).join("");
}

/** Every row has every field. */
function asJson({ details = "null", ...fields }: RecordedEntry): string {
  const members = Object.entries(fields).map(([key, value]) => [key, JSON.stringify(value ?? null)] as const);
  return objectText([...members, ["details", details]]);
}

async function printTrail(db: Database, filter: Filter, json: boolean): Promise<void> {
  let count = 0;
  for await (const entry of entries(db, filter)) {
    const text = json ? `${count === 0 ? "[" : ","}\n${asJson(entry)}` : describe(entry, filter);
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
  await printTrail(await store.ready(), filter, json).catch(unreadable);
  await store.close();
}
