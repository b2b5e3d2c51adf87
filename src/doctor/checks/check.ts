import type { Filter, Spot } from "../model.js";
import { type Modes, modeOf, settingOf } from "../processors.js";
import type { Survey } from "../survey.js";

/** One row of the table of checks. */
export interface Check {
  readonly level: "error" | "warning";
  /** Part of the public contract. */
  readonly code: string;
  readonly harm: string;
  readonly fix: string;
  find(survey: Survey): readonly Spot[];
}

/** The setting as a finding, if it `isWrong`. */
export function when(isWrong: unknown, { where }: { where: string }, setting: string): Spot[] {
  return isWrong ? [{ where, setting }] : [];
}

/** A switch of an ext_proc filter, if it is on. */
export function switchedOn(filter: Filter, key: string): Spot[] {
  const setting = settingOf(filter, key);
  return when(setting.flag, setting, `${key}: true`);
}

export function wrongModes(filter: Filter, wanted: Modes): Spot[] {
  const modes = settingOf(filter, "processing_mode");
  return (Object.keys(wanted) as (keyof Modes)[]).flatMap((key) =>
    when(modeOf(modes, key) !== wanted[key], modes, `processing_mode.${key}: ${modeOf(modes, key)}`),
  );
}
