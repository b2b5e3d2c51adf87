// What a cut could have taken from a YAML text. No key is written twice, so a mapping or a list is complete once another
// key follows it. Only these are open: the top level, its last value, that one's last value, and so on.
import { isDeepStrictEqual } from "node:util";
import { isAlias, isMap, isScalar, isSeq, type Node, Scalar, type YAMLMap, type YAMLSeq } from "yaml";
import { YamlFile } from "./yaml-file.js";

type Mapping = Readonly<Record<string, unknown>>;

/** Keywords and rates, which are not the start of another value. */
const COMPLETE = /^(read|write|anyone|observe|off|warn|pass|other|true|false|\d+ ?\/ ?\w+)$/;

const isMapping = (value: unknown): value is Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What an item of a list is about, so that an item that was edited is not taken for one that is missing. */
function subjectOf(item: unknown): string {
  if (!isMapping(item)) return String(item);
  // A limit, whatever its number.
  if (typeof item.rate === "string") {
    return JSON.stringify(Object.entries({ ...item, rate: item.rate.replace(/^[\d /]+/, "") }).sort());
  }
  // A receiver of notices, or else tools with their conditions.
  return "url" in item ? JSON.stringify(item.url) : String(Object.keys(item));
}

class Ending {
  constructor(private readonly text: string) {}

  /** `now` is the value of `node`, which is open. */
  restored(node: unknown, now: unknown, old: unknown): unknown {
    if (old === undefined) return now;
    if (isMap(node)) return !node.flow && isMapping(now) && isMapping(old) ? this.mapping(node, now, old) : now;
    if (isSeq(node)) return !node.flow && Array.isArray(now) && Array.isArray(old) ? this.list(node, now, old) : now;
    return now === null || this.mayGoOn(node, old) ? old : now;
  }

  private mapping({ items }: YAMLMap, now: Mapping, old: Mapping): Mapping {
    const keys = items.map(({ key }) => String(isScalar(key) ? key.source : key));
    const written = new Set(keys);
    // A value that `<<` supplies counts as missing, since the key that overrides it may be.
    const whole = { ...now, ...Object.fromEntries(Object.entries(old).filter(([key]) => !written.has(key))) };
    const last = keys.at(-1) ?? "";
    if (!Object.hasOwn(now, last) || !Object.hasOwn(old, last)) return whole;
    return { ...whole, [last]: this.restored(items.at(-1)?.value, now[last], old[last]) };
  }

  private list({ items }: YAMLSeq, now: readonly unknown[], old: readonly unknown[]): unknown[] {
    const [node, last] = [items.at(-1), now.at(-1)];
    const closed = now.slice(0, -1);
    const subjects = new Set(closed.map(subjectOf));
    const missing = old.filter((item) => !subjects.has(subjectOf(item)));
    const isCutFrom = (item: unknown): boolean =>
      subjectOf(item).startsWith(subjectOf(last)) && this.mayGoOn(node, subjectOf(item));
    const same = missing.find((item) => subjectOf(item) === subjectOf(last)) ?? missing.find(isCutFrom);
    return [...closed, this.restored(node, last, same), ...missing.filter((item) => item !== same)];
  }

  /** Whether more text could make this last value another one. */
  private mayGoOn(node: unknown, old: unknown): boolean {
    if (isAlias(node)) return this.endsIn(node);
    if (!isScalar(node)) return false;
    if (node.type === Scalar.BLOCK_FOLDED || node.type === Scalar.BLOCK_LITERAL) return true;
    if (node.type !== Scalar.PLAIN) return false;
    const written = node.source ?? "";
    const rest = typeof old === "string" && old.startsWith(written) ? old.slice(written.length) : "";
    // Plain text can go on in the next line.
    if (/^\s/.test(rest)) return true;
    return this.endsIn(node) && (rest !== "" || !COMPLETE.test(written));
  }

  private endsIn({ range }: Node): boolean {
    return !/[\n#]/.test(this.text.slice(range?.[1]));
  }
}

/**
 * Whether `text` has each top-level line of `old`, and ends in the same top-level block. No cut explains such an edit,
 * and this tells so without the two further parses, which for a large file take seconds and hundreds of megabytes.
 */
export function endsLike(text: string, old: string): boolean {
  const topLines = (each: string): RegExpExecArray[] => [...each.matchAll(/^[^\s#].*/gm)];
  const lines = topLines(text);
  const last = lines.at(-1);
  if (!last || !/^\w+:/.test(last[0]) || !old.endsWith(`\n${text.slice(last.index)}`)) return false;
  const kept = new Set(lines.map(([line]) => line));
  return topLines(old).every(([line]) => kept.has(line));
}

/** The value of `text`, with all of `old` put back that a cut could have removed. Undefined if there is nothing. */
export function withEndOf(text: string, old: unknown): { readonly value: unknown } | undefined {
  const lines = text.replace(/\r\n?/g, "\n");
  const yaml = new YamlFile("", lines);
  const now = yaml.value();
  // An empty mapping is what a program prints that has been given nothing.
  const value = isDeepStrictEqual(now, {}) ? old : new Ending(lines).restored(yaml.document.contents, now, old);
  return isDeepStrictEqual(value, now) ? undefined : { value };
}
