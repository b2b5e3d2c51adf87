import type { Command } from "commander";
import { loadConfig } from "../config/load.js";
import { readLock } from "../config/lock.js";
import { configWarnings, lockWarnings } from "../config/warnings.js";
import { configOption } from "./options.js";
import { print, warn } from "./output.js";

export function addCheck(program: Command): void {
  program
    .command("check")
    .description("validate a config")
    .addOption(configOption().makeOptionMandatory())
    .action(({ config: file }: { config: string }) => {
      const config = loadConfig(file);
      const lock = readLock(config.lockFile);
      warn([...configWarnings(config), ...lockWarnings(config, lock)]);
      const { a2a, mcp } = config;
      print([`${file} is valid (agents: ${a2a.targets.listed.size}, MCP servers: ${mcp.targets.listed.size})`]);
    });
}
