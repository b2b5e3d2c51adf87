import { CommanderError } from "commander";
import { hasCode } from "../base/errors.js";
import { printableJson } from "../base/printable-json.js";

export const EXIT = { fine: 0, refused: 1, usage: 2 } as const;

/** Shows what a terminal would obey or hide, such as escape sequences and direction marks. Line ends stay. */
export function printable(text: string): string {
  return text.replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** For text from an agent or a caller, which may not start a line of its own. */
export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n");
}

export function print(lines: readonly string[]): void {
  console.log(printable(lines.join("\n")));
}

export function printJson(value: unknown): void {
  console.log(printableJson(JSON.stringify(value, null, 2)));
}

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) console.error(`warning: ${printable(warning)}`);
}

/** For a command whose exit code 1 is an answer. A script must not take an error for that, so every error gives 2. */
export function failedAnswer(error: unknown): number {
  if (error instanceof CommanderError) throw error;
  console.error(hasCode(error, "bad_input") ? printable(error.message) : error);
  return EXIT.usage;
}

export function exitWithAnswer(answer: () => number): void {
  try {
    process.exitCode = answer();
  } catch (error) {
    process.exitCode = failedAnswer(error);
  }
}
