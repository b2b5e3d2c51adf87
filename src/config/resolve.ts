// From settings to a snapshot that has passed every check.
import { dirname } from "node:path";
import type { Config } from "./config.js";
import { gateProblems, replicaProblems } from "./gate-problems.js";
import { policyProblems } from "./policy-problems.js";
import { conflicts, type Problem, schemaProblems } from "./problems.js";
import { configSchema, type Overrides, resolveConfig, type Settings } from "./schema.js";
import { teamProblems } from "./sections/registration.js";
import { YamlFile } from "./yaml-file.js";

export interface Resolved {
  /** Of no use if there are problems. */
  readonly config: Config;
  readonly problems: readonly Problem[];
}

/** The config file alone, before any team's entry joins it. */
export interface Base {
  readonly settings: Settings;
  readonly config: Config;
  /** Resolves other settings as if the same file held them. */
  resolve(settings: Settings): Resolved;
}

function resolveChecked(settings: Settings, overrides: Overrides, folder: string): Resolved {
  const problems: Problem[] = [];
  const config = resolveConfig(settings, overrides, folder, problems);
  // A config that did not resolve would give these checks false findings.
  if (problems.length > 0) return { config, problems };
  const found = [conflicts(config), gateProblems(settings, config), policyProblems(config), teamProblems(config)];
  if (overrides.replicated) found.push(replicaProblems(config));
  return { config, problems: found.flat() };
}

/** Throws an `InputError` that lists every problem with its line. */
export function parseBase(text: string, file: string, overrides: Overrides): Base {
  const yaml = new YamlFile(file, text);
  const parsed = configSchema.safeParse(yaml.value() ?? {});
  if (!parsed.success) throw yaml.error(schemaProblems(parsed.error.issues));
  const { config, problems } = resolveChecked(parsed.data, overrides, dirname(file));
  if (problems.length > 0) throw yaml.error(problems);
  return { settings: parsed.data, config, resolve: resolverFor(overrides, dirname(file)) };
}

/** Made apart from `parseBase`, so that it does not keep the parsed YAML in memory. */
function resolverFor(overrides: Overrides, folder: string): Base["resolve"] {
  return (settings) => resolveChecked(settings, overrides, folder);
}
