// Text from agents, shown so that nothing in it can hide, or pass for a part of the page.
import { html } from "hono/html";

export type Html = ReturnType<typeof html>;

/** A run of one character that has no glyph, a run of spaces, or a pile of accents. */
const UNSEEN = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])\1*| {2,}|(?<=\p{M}{3})(\p{M})\2*/gu;

function markOf(run: string): Html {
  const code = (run.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, "0");
  const { length } = [...run];
  return html`<mark>U+${code}${length > 1 ? ` ×${length}` : ""}</mark>`;
}

/** Each unseen character becomes its code point, in a box that text cannot imitate. */
export function shown(text: string): Html {
  const parts: (string | Html)[] = [];
  let end = 0;
  for (const { 0: run, index } of text.matchAll(UNSEEN)) {
    parts.push(text.slice(end, index), markOf(run));
    end = index + run.length;
  }
  return html`${parts}${text.slice(end)}`;
}

/** For names and values. The style keeps their characters in stored order, whatever the script. */
export function exact(text: string): Html {
  return html`<code>${shown(text)}</code>`;
}

/** Lines stay lines. Blank ones go, so that they cannot feign the end of the page. */
export function prose(text: string): Html[] {
  return text.split(/(?:\r?\n)+/).map((line) => html`<p dir="auto">${shown(line)}</p>`);
}

export function clipped(text: string, length: number): string {
  return text.length > length
    ? `${text
        .slice(0, length)
        .replace(/\p{Cs}$/u, "")
        .trimEnd()}…`
    : text;
}

/** A list of names and values, less those that are absent. */
export function facts(rows: readonly (readonly [name: string, value: Html | string | undefined])[]): Html {
  const items = rows.map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return html`<dl class="facts">${items}</dl>`;
}
