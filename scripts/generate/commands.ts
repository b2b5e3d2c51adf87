// The commands and their flags, in the words of `--help`.
import type { Command, Option } from "commander";
import { groupBy } from "../../src/base/group.js";
import { code, definition } from "./markdown.js";

const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

function optionLine({ flags, description, argChoices, defaultValue, defaultValueDescription, envVar }: Option): string {
  const facts = [
    argChoices?.map(code).join(", "),
    defaultValue !== undefined && `default ${code(defaultValueDescription ?? defaultValue)}`,
    envVar && code(envVar),
  ];
  return definition(flags, facts, description);
}

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

/** Leaves out a command that only holds others, as `tools` does. */
function commandsUnder({ commands }: Command): Command[] {
  return commands.flatMap((each) => {
    const isGroup = each.commands.length > 0 && each.options.length === 0;
    return [...(isGroup ? [] : [each]), ...commandsUnder(each)];
  });
}

function commandSection(command: Command, sharedLines: ReadonlySet<string>): string[] {
  const { registeredArguments, options } = command;
  const operands = registeredArguments.map((each) => ({
    written: each.required ? each.name().toUpperCase() : `[${each.name().toUpperCase()}]`,
    line: definition(each.name().toUpperCase(), [], each.description),
  }));
  const shared = options.filter((option) => sharedLines.has(optionLine(option)));
  const own = options.filter((option) => !shared.includes(option));
  return [
    `## ${code([nameOf(command), ...operands.map(({ written }) => written)].join(" "))}`,
    sentence(command.description()),
    [...operands.map(({ line }) => line), ...own.map(optionLine)].join("\n"),
    shared.length > 0 ? `[Shared flags](#shared-flags): ${shared.map(({ long = "" }) => code(long)).join(", ")}` : "",
  ].filter(Boolean);
}

/** A flag that several commands have alike is explained once, at the end. */
export function commandSections(program: Command): string[] {
  const commands = commandsUnder(program);
  const uses = groupBy(
    commands.flatMap(({ options }) => options),
    (option) => [optionLine(option)],
  );
  const shared = new Set([...uses].filter(([, options]) => options.length > 1).map(([line]) => line));
  return [...commands.flatMap((each) => commandSection(each, shared)), "## Shared flags", [...shared].join("\n")];
}
