// The config that a judged source gives: that of its texts in force, without what its held texts take away.
import { withdrawn } from "../../access/withdrawn.js";
import type { Config } from "../../config/config.js";
import { baseOf, type ConfigSource } from "../../config/load.js";
import type { Base } from "../../config/resolve.js";
import { matcherFor } from "../../config/teams/files.js";
import { TeamFiles } from "./team-files.js";

/** The config that a held text would give, with what it leaves to the teams. */
function asHeld(source: ConfigSource, base: Base): Config {
  const matchers = base.config.include.map(matcherFor);
  const matched = (source.included ?? []).filter(({ file }) => matchers.some((matches) => matches(file)));
  const files = new TeamFiles(base);
  return files.config({ ...source, included: files.stillAllowed(matched) });
}

/** `baseFor` and `files` spare parsing a text again. */
export function configInForce(
  source: ConfigSource,
  baseFor: (source: ConfigSource) => Base = baseOf,
  files: TeamFiles = new TeamFiles(baseFor(source)),
): Config {
  const held = (source.held ?? []).map((text) => ({ ...source, text }));
  return held.map((each) => asHeld(each, baseFor(each))).reduce(withdrawn, files.config(source));
}
