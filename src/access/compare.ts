// What callers gain and lose from one config to another. It compares what the two allow, and not how they are written.
import type { Config } from "../config/config.js";
import { type GainedGrant, gainedGrants } from "./gained-grants.js";
import { loosenedSettings } from "./loosened-settings.js";
import type { Loosening } from "./safeguards.js";

export interface AccessChanges {
  readonly settings: readonly { readonly key: string; readonly effect: string }[];
  readonly grants: readonly GainedGrant[];
}

export function isEmpty({ settings, grants }: AccessChanges): boolean {
  return settings.length === 0 && grants.length === 0;
}

const gainedSettings = (was: Config, now: Config): Loosening[] =>
  loosenedSettings(was, now).filter(({ isNoGain }) => !isNoGain);

/** Empty only if it is certain that `now` lets nothing more run. */
export function gainsOf(was: Config, now: Config): AccessChanges {
  const settings = gainedSettings(was, now).map(({ key, effect }) => ({ key, effect }));
  return { settings, grants: gainedGrants(was, now) };
}

/** What going back would gain. Its rules and names are those of `was`. */
export function lossesOf(was: Config, now: Config): AccessChanges {
  const settings = gainedSettings(now, was).flatMap(({ key, opposite }) =>
    opposite === undefined ? [] : [{ key, effect: opposite }],
  );
  return { settings, grants: gainedGrants(now, was) };
}
