import { once } from "node:events";
import { detailsOf, idsOf, sentenceOf } from "../audit/timeline.js";
import { entries, type Filter, type RecordedEntry } from "../audit/trail.js";
import { printableJson } from "../base/printable-json.js";
import { loadConfig } from "../config/load.js";
import { objectText } from "../envelope/json-text.js";
import { FIRST_VERSION_WITH_TRAIL } from "../store/migrations.js";
import { readStore } from "../store/reading.js";
import { oneLine } from "./output.js";

/** The ids that the rows were picked by are not repeated on each. */
function describe(entry: RecordedEntry, filter: Filter): string {
  const ids = idsOf(entry).filter(([, id]) => !Object.values(filter).includes(id));
  const lines = [`${entry.time.toISOString()}  ${sentenceOf(entry)}`];
  if (ids.length > 0) lines.push(`    ${ids.map(([name, id]) => `${name}: ${id}`).join("  ")}`);
  for (const [name, value] of detailsOf(entry)) lines.push(`    ${name}: ${value}`);
  return lines.map((line) => `${oneLine(line)}\n`).join("");
}

/** Every row has every field. */
function asJson({ details = "null", ...fields }: RecordedEntry): string {
  const members = Object.entries(fields).map(([key, value]) => [key, JSON.stringify(value ?? null)] as const);
  return printableJson(objectText([...members, ["details", details]]));
}

async function printTrail(rows: AsyncIterable<RecordedEntry> | [], filter: Filter, json: boolean): Promise<void> {
  let count = 0;
  for await (const entry of rows) {
    const text = json ? `${count === 0 ? "[" : ","}\n${asJson(entry)}` : describe(entry, filter);
    count++;
    if (!process.stdout.write(text)) await once(process.stdout, "drain");
  }
  if (json) console.log(count === 0 ? "[]" : "\n]");
  else if (count === 0) console.error("No row of the audit trail matches.");
}

export async function printAudit(config: string | undefined, filter: Filter, json: boolean): Promise<void> {
  await readStore(loadConfig(config).store, (db, version) =>
    printTrail(version < FIRST_VERSION_WITH_TRAIL ? [] : entries(db, filter), filter, json),
  );
}
