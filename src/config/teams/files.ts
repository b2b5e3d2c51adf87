// The files of `include`. Each holds one team's agents and servers, and is named after the team.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import * as z from "zod";
import { InputError } from "../../base/errors.js";
import { cannotRead, readText } from "../../base/read-text.js";
import { isKubernetesName, type Protocol } from "../../contract/names.js";
import type { IncludedFile } from "../config.js";
import { keyOf, type Problem, schemaProblems } from "../problems.js";
import { ownAccess } from "../sections/access.js";
import { ownLimits } from "../sections/limits.js";
import { agentSection, serverSection } from "../sections/target.js";
import { section, targetName } from "../values.js";
import { YamlFile } from "../yaml-file.js";
import type { Admission } from "./admission.js";
import type { Entry } from "./entry.js";

function byName<Written extends z.ZodType>(entry: Written) {
  return z.record(targetName, entry, "write a mapping of names to their settings").default({});
}

const agent = section({ ...agentSection.shape, access: ownAccess.a2a, limits: ownLimits.a2a });
const server = section({ ...serverSection.shape, access: ownAccess.mcp, limits: ownLimits.mcp });

const teamFile = section({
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

function entriesIn(yaml: YamlFile): Entry[] {
  const team = parse(yaml.name).name;
  if (!isKubernetesName(team)) {
    const message = "a file is named after its team; use up to 63 lower-case letters, digits and inner hyphens";
    throw yaml.error([{ path: [], message }]);
  }
  const parsed = teamFile.safeParse(yaml.value() ?? {});
  if (!parsed.success) throw yaml.error(schemaProblems(parsed.error.issues));
  const listed = (protocol: Protocol, written: Readonly<Record<string, z.output<typeof server>>>): Entry[] =>
    Object.entries(written).map(([name, { access, limits, ...settings }]) => {
      return { protocol, team, name, settings, access, limits };
    });
  return [...listed("a2a", parsed.data.a2a.agents), ...listed("mcp", parsed.data.mcp.servers)];
}

function admitFile(admission: Admission, { file, text }: IncludedFile): void {
  const yaml = new YamlFile(file, text);
  const found: Problem[] = [];
  for (const entry of entriesIn(yaml)) {
    const { problems } = admission.examine(entry);
    if (problems.length === 0) admission.add(entry);
    found.push(...problems.map(({ path, message }) => ({ path: [...keyOf(entry), ...path], message })));
  }
  if (found.length > 0) throw yaml.error(found);
}

/** Throws an `InputError` that lists the problems of every file, each with its line. */
export function admitFiles(admission: Admission, files: readonly IncludedFile[]): void {
  const messages: string[] = [];
  for (const file of files) {
    try {
      admitFile(admission, file);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      messages.push(error.message);
    }
  }
  if (messages.length > 0) throw new InputError(messages.join("\n"));
}
