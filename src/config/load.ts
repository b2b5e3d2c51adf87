import { dirname } from "node:path";
import { readText } from "../base/read-text.js";
import type { Config } from "./config.js";
import { gateProblems } from "./gate-problems.js";
import { policyProblems } from "./policy-problems.js";
import { conflicts, type Problem, schemaProblems } from "./problems.js";
import { configSchema, type Overrides, resolveConfig } from "./schema.js";
import { YamlFile } from "./yaml-file.js";

/** Throws an `InputError` that lists every problem with its line. */
export function parseConfig(text: string, file: string, overrides: Overrides = {}): Config {
  const yaml = new YamlFile(file, text);
  const settings = configSchema.safeParse(yaml.value() ?? {});
  if (!settings.success) throw yaml.error(schemaProblems(settings.error.issues));
  const problems: Problem[] = [];
  const config = resolveConfig(settings.data, overrides, dirname(file), problems);
  // A config that did not resolve would give these checks false findings.
  if (problems.length === 0)
    problems.push(...conflicts(config), ...gateProblems(settings.data, config), ...policyProblems(config));
  if (problems.length > 0) throw yaml.error(problems);
  return config;
}

/** All that a config is made from. */
export interface ConfigSource {
  readonly file: string | undefined;
  readonly overrides: Overrides;
  readonly text: string;
}

/** With no file, the defaults. */
export function readSource(file: string | undefined, overrides: Overrides): ConfigSource {
  return { file, overrides, text: file === undefined ? "" : readText(file) };
}

export function parseSource({ file = "defaults", overrides, text }: ConfigSource): Config {
  return parseConfig(text, file, overrides);
}

export function loadConfig(file: string | undefined, overrides: Overrides = {}): Config {
  return parseSource(readSource(file, overrides));
}
