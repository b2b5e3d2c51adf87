import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { type AccessChanges, gainsOf, isEmpty, lossesOf } from "../access/compare.js";
import { conditionsInWords } from "../access/conditions.js";
import type { GainedGrant, GainedItem } from "../access/gained-grants.js";
import { namesake } from "../access/items.js";
import { caveatsOf } from "../access/wording.js";
import { InputError } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import type { Config, Target } from "../config/config.js";
import { loadConfig, parseConfig, parseSource } from "../config/load.js";
import { allowanceAsJson, hanging, paragraphs, ruleSections, sectionLines } from "./access-layout.js";
import { EXIT, exitWithAnswer, print, printJson } from "./output.js";

const FORMATS = ["text", "markdown", "json"] as const;
type Format = (typeof FORMATS)[number];

const HELP = `
Example:
  git show main:waybill.yaml > old.yaml
  waybill access diff old.yaml waybill.yaml --format markdown

Exit codes: 0 NEW grants nothing more, 1 NEW grants more, 2 an error.`;

/** One direction of the change. Gains are told in the terms of the new config, and losses in those of the old. */
interface Side {
  readonly title: string;
  readonly sign: string;
  readonly changes: AccessChanges;
  readonly own: Config;
  readonly other: Config;
  /** How to speak of the other config. */
  readonly when: string;
}

/** The cause of a change that the rule's own text does not show. */
function remarkOn({ other, when }: Side, target: Target, item: GainedItem): string | undefined {
  const counterpart = namesake(other, target);
  if (item.kind === "method" || !counterpart) return undefined;
  if (item.otherConditions?.length) {
    const conditions = `${when}, ${item.otherConditions.map(conditionsInWords).join("; or ")}`;
    return item.conditions.size > 0 ? conditions : `no conditions; ${conditions}`;
  }
  const level = counterpart[item.kind].listed.get(item.name);
  const ownLevel = target[item.kind].listed.get(item.name);
  return level === ownLevel ? undefined : `listed as ${ownLevel}; ${when}, ${level ? `as ${level}` : "not listed"}`;
}

function sideLines(side: Side): string[] {
  const { changes, own } = side;
  const withRemarks = ({ items, ...grant }: GainedGrant) => ({
    ...grant,
    items: items.map((item) => ({ ...item, remark: remarkOn(side, grant.target, item) })),
  });
  return [
    ...changes.settings.flatMap(({ key, effect }) => hanging("", `${key}: ${effect}`)),
    ...ruleSections(own, changes.grants.map(withRemarks)).flatMap((section) => sectionLines(own, section)),
  ];
}

function asText(side: Side): string[] {
  return [side.title, ...sideLines(side).map((line) => `${side.sign} ${line}`)];
}

/** In a code block, no text of a config is markup or a mention. Each line begins with a sign, so none can end the block. */
function asMarkdown(side: Side): string[] {
  const [title, ...lines] = asText(side);
  return [`#### ${title}`, "", "```diff", ...lines, "```"];
}

function asJson({ settings, grants }: AccessChanges): object {
  return { settings, grants: grants.map(allowanceAsJson) };
}

/** The old config is often a copy in another folder, where its relative paths would seem to name other files. */
function loadInPlaceOf(oldFile: string, newFile: string): Config {
  const text = readText(oldFile);
  const asItStands = parseConfig(text, oldFile);
  if (dirname(oldFile) === dirname(newFile) && asItStands.included.length > 0) {
    throw new InputError(
      `${oldFile} would include the new config's own team files, and hide their changes; ` +
        "check the old version out in another folder, as with git worktree add",
    );
  }
  if (dirname(oldFile) === dirname(newFile)) return asItStands;
  return parseSource({ file: newFile, overrides: {}, text, included: asItStands.included });
}

function compare(oldFile: string, newFile: string, format: Format): number {
  const was = loadInPlaceOf(oldFile, newFile);
  const now = loadConfig(newFile);
  const gained = gainsOf(was, now);
  const lost = lossesOf(was, now);
  const grantsMore = !isEmpty(gained);
  const notes = caveatsOf(now);
  if (format === "json") {
    printJson({ grantsMore, notes, gained: asJson(gained), lost: asJson(lost) });
  } else {
    const sides: Side[] = [
      { title: "Gained", sign: "+", changes: gained, own: now, other: was, when: "before" },
      { title: "Lost", sign: "-", changes: lost, own: was, other: now, when: "now" },
    ];
    const verdict = `The new config grants ${grantsMore ? "more" : isEmpty(lost) ? "the same" : "less"}.`;
    const blocks = sides.filter(({ changes }) => !isEmpty(changes)).map(format === "text" ? asText : asMarkdown);
    print(paragraphs([[format === "text" ? verdict : `### ${verdict}`], notes, ...blocks]));
  }
  return grantsMore ? EXIT.refused : EXIT.fine;
}

export function addAccessDiff(access: Command): void {
  const command = access
    .command("diff")
    .description("list what callers gain and lose from one config to another")
    .argument("<old>", "the config before the change")
    .argument("<new>", "the config after it")
    .addOption(new Option("--format <format>", "how to print it").choices(FORMATS).default("text"))
    .option("--json", "the same as --format json")
    .addHelpText("after", HELP);
  command.action((oldFile: string, newFile: string) => {
    const { format, json } = command.optsWithGlobals<{ format: Format; json?: boolean }>();
    exitWithAnswer(() => compare(oldFile, newFile, json ? "json" : format));
  });
}
