// A server's changed tools, for a person. Each line of the server's text has a margin, so it cannot pass for ours.

import { counted } from "../base/counted.js";
import { aFew } from "../base/few.js";
import type { FieldChange, ToolChange } from "../inventory/changes.js";
import { oneLine } from "./output.js";

function linesOf(value: unknown): string[] {
  if (value === undefined) return [];
  return typeof value === "string" ? value.split("\n") : [JSON.stringify(value)];
}

function fieldLines({ field, was, now }: FieldChange): string[] {
  const only = (sign: string, lines: readonly string[], others: ReadonlySet<string>): string[] =>
    lines.filter((line) => !others.has(line)).map((line) => `      ${sign} ${line}`);
  const before = linesOf(was);
  const after = linesOf(now);
  const differing = [...only("-", before, new Set(after)), ...only("+", after, new Set(before))];
  // The lines can be the same, in another order or number.
  const whole = [...only("-", before, new Set()), ...only("+", after, new Set())];
  return [`    ${field}`, ...(differing.length > 0 ? differing : whole)];
}

export function changeLines(server: string, changes: readonly ToolChange[]): string[] {
  const lines = changes.flatMap(({ tool, kind, fields }) => [`  ${kind}: ${tool}`, ...fields.flatMap(fieldLines)]);
  const summary = changes.length > 0 ? `${counted(changes.length, "tool")} not as in the lock` : "no change";
  return [`${server}: ${summary}`, ...lines].map(oneLine);
}

/** `changes` are those between two listings in a row. */
export function unsteadyWarnings(server: string, changes: readonly ToolChange[]): string[] {
  if (changes.length === 0) return [];
  const tools = changes.map(({ tool, kind, fields }) => {
    const what = kind === "changed" ? aFew(fields.map(({ field }) => field)) : "not always listed";
    return `${tool} (${what})`;
  });
  const warning =
    `${server} has tools that differ at each listing: ${aFew(tools)}. No lock can match them, so the gate hides ` +
    "and refuses them. Mend the server, or give it onDrift: warn.";
  return [oneLine(warning)];
}
