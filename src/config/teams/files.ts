// The files of `include`. Each holds one team's agents and servers, and is named after the team.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import * as z from "zod";
import { InputError } from "../../base/errors.js";
import { cannotRead, readText } from "../../base/read-text.js";
import { isKubernetesName, type Protocol } from "../../contract/names.js";
import { fullName, type IncludedFile } from "../config.js";
import { keyOf, type Problem, schemaProblems } from "../problems.js";
import { ownAccess } from "../sections/access.js";
import { ownLimits } from "../sections/limits.js";
import { agentSection, serverSection } from "../sections/target.js";
import { section, targetName } from "../values.js";
import { YamlFile } from "../yaml-file.js";
import type { Admission } from "./admission.js";
import type { TeamEntry } from "./entry.js";
import { excessOf } from "./size.js";

const MOST_BYTES = 256 * 1024;
/** Each entry is checked together with those that share its backend. */
const MOST_ENTRIES = 200;

function byName<Written extends z.ZodType>(entry: Written) {
  return z.record(targetName, entry, "write a mapping of names to their settings").default({});
}

const agent = section({ ...agentSection.shape, access: ownAccess.a2a, limits: ownLimits.a2a });
const server = section({ ...serverSection.shape, access: ownAccess.mcp, limits: ownLimits.mcp });

export const teamFile = section({
  a2a: section({ agents: byName(agent) }).prefault({}),
  mcp: section({ servers: byName(server) }).prefault({}),
});

/** As in a shell, a `*` leaves out hidden files, such as an editor's. */
export function matcherFor(pattern: string): (file: string) => boolean {
  const name = basename(pattern)
    .replace(/[\\^$.+()|\]}]/g, "\\$&")
    .replaceAll("*", ".*");
  const whole = new RegExp(`^(?!\\.)${name}$`);
  return (file) => dirname(pattern) === dirname(file) && whole.test(basename(file));
}

function namesIn(folder: string): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder).sort() : [];
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

export function filesMatching(patterns: readonly string[]): string[] {
  const files = patterns.flatMap((pattern) =>
    namesIn(dirname(pattern))
      .map((name) => join(dirname(pattern), name))
      .filter(matcherFor(pattern)),
  );
  return [...new Set(files)];
}

export function readIncluded(patterns: readonly string[]): IncludedFile[] {
  return filesMatching(patterns).map((file) => ({ file, text: readText(file) }));
}

/** `parsed` is what the schema made of `value`. */
function entriesOf(file: string, value: unknown, parsed: z.output<typeof teamFile>): TeamEntry[] {
  const team = parse(file).name;
  const listed = (protocol: Protocol, entries: Readonly<Record<string, z.output<typeof server>>>): TeamEntry[] =>
    Object.entries(entries).map(([name, { access, limits, ...settings }]) => {
      const written = keyOf({ protocol, name }).reduce((parent, key) => Object(parent)[key], value);
      return { protocol, team, name, written, settings, access, limits };
    });
  return [...listed("a2a", parsed.a2a.agents), ...listed("mcp", parsed.mcp.servers)];
}

/** Throws an `InputError` if the text is no team's file. */
export function entriesIn({ file, text }: IncludedFile): TeamEntry[] {
  if (Buffer.byteLength(text) > MOST_BYTES) {
    throw new InputError(`${file}: a team's file is over ${MOST_BYTES} bytes; write less, or split the team`);
  }
  const yaml = new YamlFile(file, text);
  if (!isKubernetesName(parse(file).name)) {
    const message = "a file is named after its team; use up to 63 lower-case letters, digits and inner hyphens";
    throw yaml.error([{ path: [], message }]);
  }
  const value = yaml.value();
  const excess = excessOf("what its aliases expand to", value, 2 * MOST_BYTES);
  if (excess) throw yaml.error([{ path: [], message: excess }]);
  const parsed = teamFile.safeParse(value ?? {});
  if (!parsed.success) throw yaml.error(schemaProblems(parsed.error.issues));
  const entries = entriesOf(file, value, parsed.data);
  if (entries.length <= MOST_ENTRIES) return entries;
  throw yaml.error([{ path: [], message: `it has over ${MOST_ENTRIES} agents and servers; split the team` }]);
}

/** The same for parsed YAML, or undefined. */
export function entriesInValue(file: string, value: unknown): TeamEntry[] | undefined {
  const { data } = teamFile.safeParse(value ?? {});
  return data && entriesOf(file, value, data);
}

export interface Examination {
  readonly refused: readonly TeamEntry[];
  /** Every problem, each with its line. */
  readonly problem: string | undefined;
}

/** `onFit` gets each entry that has no problem, before the next one is examined. */
export function examineEntries(
  admission: Admission,
  { file, text }: IncludedFile,
  entries: readonly TeamEntry[],
  onFit: (entry: TeamEntry) => void = () => {},
): Examination {
  const found: Problem[] = [];
  const refused = entries.filter((entry) => {
    const { problems } = admission.examine(entry);
    if (problems.length === 0) onFit(entry);
    for (const { path, message } of problems) found.push({ path: [...keyOf(entry), ...path], message });
    return problems.length > 0;
  });
  return { refused, problem: found.length > 0 ? new YamlFile(file, text).error(found).message : undefined };
}

export function entriesInForce({ without = [] }: IncludedFile, entries: readonly TeamEntry[]): TeamEntry[] {
  const leftOut = new Set(without);
  return entries.filter((entry) => !leftOut.has(fullName(entry)));
}

/** Throws an `InputError` that lists the problems of every file, each with its line. */
export function admitFiles(admission: Admission, files: readonly IncludedFile[]): void {
  const messages = files.flatMap((file) => {
    try {
      const entries = entriesInForce(file, entriesIn(file));
      return examineEntries(admission, file, entries, (entry) => admission.add(entry)).problem ?? [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return error.message;
    }
  });
  if (messages.length > 0) throw new InputError(messages.join("\n"));
}
