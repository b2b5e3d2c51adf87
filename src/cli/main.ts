#!/usr/bin/env node
import { CommanderError } from "commander";
import { hasCode } from "../base/errors.js";
import { EXIT, printable } from "./output.js";
import { waybillProgram } from "./program.js";

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit(EXIT.refused));

try {
  await waybillProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? EXIT.fine : EXIT.usage);
  if (!hasCode(error, "bad_input")) throw error;
  console.error(printable(error.message));
  process.exit(EXIT.refused);
}
