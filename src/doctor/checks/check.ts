import { suggestion } from "../../base/suggest.js";
import type { Modes, Processor } from "../../contract/processors.js";
import type { Filter, Spot } from "../model.js";
import { modeOf, settingOf } from "../processors.js";
import type { Survey } from "../survey.js";

/** One row of the table of checks. */
export interface Check {
  readonly level: "error" | "warning";
  /** Scripts depend on it, so it never changes. */
  readonly code: string;
  readonly harm: string;
  readonly fix: string;
  find(survey: Survey): readonly Spot[];
}

/** The setting as a finding, if it `isWrong`. */
export function when(isWrong: unknown, { where }: { where: string }, setting: string): Spot[] {
  return isWrong ? [{ where, setting }] : [];
}

/** A suggestion reads every known name, so a config that is wrong throughout would take quadratic time. */
const MOST_SUGGESTIONS = 20;

/** Gives advice for the first few names of one check. */
export function suggester(): (written: string, known: Iterable<string>) => string | undefined {
  let given = 0;
  return (written, known) => (given++ < MOST_SUGGESTIONS ? suggestion(written, known) : undefined);
}

/** A switch of an ext_proc filter, if it is on. */
export function switchedOn(filter: Filter, key: string): Spot[] {
  const setting = settingOf(filter, key);
  return when(setting.flag, setting, `${key}: true`);
}

/** The mode as a finding, if the processor requires another value for it. */
export function wrongMode(filter: Filter, { requiredModes }: Processor, key: keyof Modes): Spot[] {
  const modes = settingOf(filter, "processing_mode");
  const wanted = requiredModes[key];
  return when(wanted && modeOf(modes, key) !== wanted, modes, `processing_mode.${key}: ${modeOf(modes, key)}`);
}
