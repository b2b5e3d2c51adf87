// Whether a file that is written in place may be trusted. A file that is cut short is often valid, so it is compared with
// itself as it would be with the end that an earlier text had.
import { type GainedGrant, gainedGrants } from "../../access/gained-grants.js";
import { loosenedSettings } from "../../access/loosened-settings.js";
import type { Config } from "../../config/config.js";
import { endsLike, withEndOf } from "../../config/cut-off.js";
import { keyOf } from "../../config/problems.js";
import { YamlFile } from "../../config/yaml-file.js";

/** How one kind of file becomes a config. */
export interface Reader {
  /** For a text that is valid. */
  ofText(text: string): Config;
  /** For parsed YAML, whose names need not fit together. Undefined if it does not fit the schema. */
  ofValue(value: unknown): Config | undefined;
}

function grantLoss({ rule, target, items }: GainedGrant): string {
  const key = rule === undefined ? keyOf(target) : ["access", rule, target.protocol, target.name];
  const more = items.length > 1 ? ` and ${items.length - 1} more` : "";
  return `${key.join(".")}: would grant more: ${items[0]?.name}${more}`;
}

/** Each protection that `was` gives and `now` does not, as its key and what would happen. */
export function lostProtections(was: Config, now: Config): string[] {
  const settings = loosenedSettings(was, now).map(({ key, effect }) => `${key}: ${effect}`);
  // Without `auth`, the config does not say who may call.
  return [...new Set([...settings, ...(was.auth ? gainedGrants(was, now).map(grantLoss) : [])])];
}

/** What `text` would lose of the `earlier` texts' protections, if it is only the start of a file. */
export function lostToACut(reader: Reader, text: string, earlier: readonly string[]): string[] {
  const lost = earlier
    .filter((each) => !text.startsWith(each) && !endsLike(text, each))
    .flatMap((each) => {
      const whole = withEndOf(text, new YamlFile("", each).value());
      if (!whole) return [];
      return lostProtections(reader.ofValue(whole.value) ?? reader.ofText(each), reader.ofText(text));
    });
  return [...new Set(lost)];
}
