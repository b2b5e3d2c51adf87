// A server's changed tools, for a person. Each line of the server's text has a margin, so it cannot pass for ours.

import { counted } from "../base/counted.js";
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
