import type { Config } from "../config/config.js";
import { APPROVAL_CHECKS } from "./checks/approvals.js";
import type { Check } from "./checks/check.js";
import { DESCRIPTOR_CHECKS } from "./checks/descriptors.js";
import { DISCOVERY_CHECKS } from "./checks/discovery.js";
import { GATE_CHECKS } from "./checks/gate.js";
import { LABEL_CHECKS } from "./checks/label.js";
import { LIMIT_CHECKS } from "./checks/limits.js";
import { NAME_CHECKS } from "./checks/names.js";
import { POLICY_CHECKS } from "./checks/policy.js";
import { PROCESSOR_CHECKS } from "./checks/processor.js";
import { REACH_CHECKS } from "./checks/reach.js";
import { RULE_CHECKS } from "./checks/rules.js";
import { SPELLING_CHECKS } from "./checks/spelling.js";
import { TOKEN_CHECKS } from "./checks/tokens.js";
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
  SPELLING_CHECKS,
  TOKEN_CHECKS,
  DESCRIPTOR_CHECKS,
  POLICY_CHECKS,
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
    const spots = new Map<string, Spot>();
    for (const spot of find(survey)) {
      const key = `${spot.where}\n${spot.setting}`;
      if (!spots.has(key)) spots.set(key, spot);
    }
    return [...spots.values()].map((spot) => ({ level, code, ...spot, harm, fix }));
  });
}
