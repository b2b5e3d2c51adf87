import type { Command } from "commander";
import { resultInWords } from "../access/answer.js";
import { parseTable, runExpectation, type TestResult } from "../access/test-table.js";
import { caveatsOf } from "../access/wording.js";
import { readText } from "../base/read-text.js";
import { loadConfig } from "../config/load.js";
import { readLock } from "../config/lock.js";
import { paragraphs } from "./access-layout.js";
import { configOption, requireConfig } from "./config-file.js";
import { jsonOption } from "./options.js";
import { EXIT, exitWithAnswer, oneLine, print, printJson, warn } from "./output.js";

interface Options {
  readonly config?: string;
  readonly json?: boolean;
}

const HELP = `
The file is a list of callers. Each has its claims, and its calls under allowed,
denied or needsApproval:

  - claims: { sub: ci-bot }
    allowed:
      - files/read_file
      - { call: files/write_file, arguments: { path: /workspace/tmp/a }, rule: ci }
    denied: [tickets/search]

Exit codes: 0 all pass, 1 a call has another result, 2 an error.`;

function failureLines({ place, name, claims, written, expected, answer }: TestResult): string[] {
  const caller = claims ? JSON.stringify(claims) : "no token";
  const lines = [
    place(),
    `  caller:    ${name === undefined ? caller : `${name}, with ${caller}`}`,
    ...(written.arguments ? [`  arguments: ${JSON.stringify(written.arguments)}`] : []),
    `  expected:  ${resultInWords(expected, written.rule)}`,
    `  got:       ${resultInWords(answer.result, answer.rule)}`,
    ...answer.reasons.map((reason) => `  because:   ${reason}`),
  ];
  return lines.map(oneLine);
}

function failureAsJson({ place, name, claims, written, expected, answer }: TestResult): object {
  const { rule, ...call } = written;
  return { place: place(), name, claims: claims ?? null, ...call, expected: { result: expected, rule }, got: answer };
}

function runTable(tableFile: string, configFile: string, json: boolean | undefined): number {
  const config = loadConfig(configFile);
  const lock = readLock(config.lockFile);
  const outcomes = parseTable(config, readText(tableFile), tableFile).map((each) => runExpectation(config, each, lock));
  const failures = outcomes.filter(({ passed }) => !passed);
  const passed = outcomes.length - failures.length;
  warn(caveatsOf(config));
  if (json) printJson({ passed, failed: failures.length, failures: failures.map(failureAsJson) });
  else print(paragraphs([...failures.map(failureLines), [`${passed} passed, ${failures.length} failed`]]));
  return failures.length > 0 ? EXIT.refused : EXIT.fine;
}

export function addAccessTest(access: Command): void {
  const command = access
    .command("test")
    .description("check the rules against a table of calls and expected results")
    .argument("<file>", "the table, in YAML")
    .addOption(configOption())
    .addOption(jsonOption())
    .addHelpText("after", HELP);
  command.action((file: string) => {
    const { config, json } = command.optsWithGlobals<Options>();
    exitWithAnswer(() => runTable(file, requireConfig(config), json));
  });
}
