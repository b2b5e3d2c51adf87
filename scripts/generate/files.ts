import { readFileSync } from "node:fs";
import * as z from "zod";
import { waybillProgram } from "../../src/cli/program.js";
import { configSchema } from "../../src/config/schema.js";
import { commandSections } from "./commands.js";
import { definitions } from "./definitions.js";
import { keySections } from "./keys.js";

const JSON_SCHEMA = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });

const START = "<!-- make generate: start -->";
const END = "<!-- make generate: end -->";

/** The page as it stands, with these sections between its two marks. */
function pageWith(file: string, sections: readonly string[]): string {
  const [before, rest] = readFileSync(file, "utf8").split(START);
  const after = rest?.split(END)[1];
  if (after === undefined) throw new Error(`${file} needs the marks ${START} and ${END}`);
  return `${before}${[START, ...sections, END].join("\n\n")}${after}`;
}

const CONFIG_PAGE = "docs/reference/config.md";
const COMMANDS_PAGE = "docs/reference/commands.md";

/** What each file should hold, by its path from the top of the repository. */
export const GENERATED: Readonly<Record<string, () => string>> = {
  "waybill.schema.json": () => `${JSON.stringify(JSON_SCHEMA, null, 2)}\n`,
  "deploy/chart/definitions.yaml": definitions,
  [CONFIG_PAGE]: () => pageWith(CONFIG_PAGE, keySections(JSON_SCHEMA)),
  [COMMANDS_PAGE]: () => pageWith(COMMANDS_PAGE, commandSections(waybillProgram())),
};
