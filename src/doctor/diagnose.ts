import type { Config } from "../config/config.js";
import { APPROVAL_CHECKS } from "./checks/approvals.js";
import type { Check } from "./checks/check.js";
import { DISCOVERY_CHECKS } from "./checks/discovery.js";
import { GATE_CHECKS } from "./checks/gate.js";
import { LABEL_CHECKS } from "./checks/label.js";
import { LIMIT_CHECKS } from "./checks/limits.js";
import { NAME_CHECKS } from "./checks/names.js";
import { PROCESSOR_CHECKS } from "./checks/processor.js";
import { REACH_CHECKS } from "./checks/reach.js";
import { RULE_CHECKS } from "./checks/rules.js";
import type { Field } from "./field.js";
import type { Spot } from "./model.js";
import { readEnvoyConfig } from "./read.js";
import { surveyOf } from "./survey.js";

export type Finding = Omit<Check, "find"> & Spot;

/** Errors come first. */
export const CHECKS: readonly Check[] = [
  NAME_CHECKS,
  REACH_CHECKS,
  PROCESSOR_CHECKS,
  LABEL_CHECKS,
  RULE_CHECKS,
  GATE_CHECKS,
  APPROVAL_CHECKS,
  LIMIT_CHECKS,
  DISCOVERY_CHECKS,
]
  .flat()
  .sort((one, other) => one.level.localeCompare(other.level));

export function diagnose(root: Field, config: Config, knowsScope: boolean): Finding[] {
  const survey = surveyOf(readEnvoyConfig(root), config, knowsScope);
  return CHECKS.flatMap(({ level, code, harm, fix, find }) => {
    // A filter's setting is met once for each route that runs it.
    const spots = new Map(find(survey).map((spot) => [`${spot.where}\n${spot.setting}`, spot]));
    return [...spots.values()].map(({ where, setting }) => ({ level, code, where, setting, harm, fix }));
  });
}
