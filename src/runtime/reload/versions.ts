// Which text of one file is in force, once that file has changed.
import { withdrawn } from "../../access/withdrawn.js";
import type { Version } from "../../config/config.js";
import { lostToACut, type Reader } from "./protections.js";
import type { FileText } from "./watcher.js";

interface NextVersion {
  readonly version: Required<Version>;
  /** Not empty if the new text is held back. */
  readonly lost: readonly string[];
}

/** `inForce` with `text` held back. It forgets an older text that this one continues, or that takes away no more. */
export function holding(reader: Reader, inForce: Version, text: string): Required<Version> {
  const config = reader.ofText(text);
  const stillCounts = (older: string): boolean =>
    !text.startsWith(older) && withdrawn(config, reader.ofText(older)) !== config;
  return {
    text: inForce.text,
    before: inForce.before ?? [],
    held: [...(inForce.held ?? []).filter(stillCounts), text],
  };
}

/** For a text that is valid. */
export function nextVersion(reader: Reader, inForce: Version | undefined, { text, isWhole }: FileText): NextVersion {
  if (isWhole || !inForce) return { version: { text, held: [], before: [] }, lost: [] };
  const { held = [], before = [] } = inForce;
  if (text === inForce.text && held.length === 0) return { version: { text, held, before }, lost: [] };
  // A file that is cut between two rules grants less, and is applied. The rest of that write may be cut too.
  const isSameWrite = text.startsWith(inForce.text) || inForce.text.startsWith(text);
  const earlier = [...(isSameWrite ? before : []), inForce.text].filter((each) => !text.startsWith(each));
  const lost = lostToACut(reader, text, [...earlier, ...held]);
  if (lost.length > 0) return { version: holding(reader, inForce, text), lost };
  const longest = earlier.filter((each, index) => !earlier.slice(0, index).some((other) => other.startsWith(each)));
  return { version: { text, held: [], before: longest }, lost };
}
