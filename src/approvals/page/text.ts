// Text from agents, shown so that nothing in it can hide, or pass for a part of the page.
import { html } from "hono/html";
import { escapeUnit } from "../../base/printable-json.js";

export type Html = ReturnType<typeof html>;

/** A run of one character that has no glyph, a run of spaces, or a pile of accents. */
const UNSEEN = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])\1*| {2,}|(?<=\p{M}{3})(\p{M})\2*/gu;

/** Characters with no glyph that ordinary writing needs, where it needs them. They can hide nothing there. */
const PART_OF_WRITING = new RegExp(
  [
    String.raw`(?<=\p{Extended_Pictographic}|[\d#*](?=.\u20e3))\ufe0f`,
    String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`,
    // Persian and the scripts of India join or part their letters with these.
    String.raw`(?<=[\u0620-\u06d5\u0900-\u0dff])[\u200c\u200d](?![\u200c\u200d])`,
  ].join("|"),
  "uy",
);
/** An indent, or a space that French or a number needs. A longer run could push words out of sight. */
const MODEST_SPACE = /^( {1,24}|\t{1,6}|[\u00a0\u202f\u3000])$/;

const LETTER_FROM_RIGHT = String.raw`(?:(?=[\p{L}\p{M}])[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}])`;
/** Words in Hebrew, Arabic and the other scripts that are read from the right. */
const RIGHT_TO_LEFT = new RegExp(`(${LETTER_FROM_RIGHT}(?: ?${LETTER_FROM_RIGHT})*)`, "u");

export const isAscii = (text: string): boolean => !/[^ -~]/.test(text);

const LEGEND = html`<p class="note">A red box stands for a character that cannot be seen, or for many blanks, by its Unicode number.</p>`;

function markOf(run: string): Html {
  const code = Number(run.codePointAt(0)).toString(16).toUpperCase().padStart(4, "0");
  const { length } = [...run];
  return html`<mark>U+${code}${length > 1 ? ` ×${length}` : ""}</mark>`;
}

type Leniency = (run: string, text: string, index: number) => boolean;

const NONE: Leniency = () => false;
const FOR_READING: Leniency = (run, text, index) => {
  PART_OF_WRITING.lastIndex = index;
  return MODEST_SPACE.test(run) || (run.length === 1 && PART_OF_WRITING.test(text));
};

/** Each unseen character becomes its code point, in a box that text cannot imitate. */
export function shown(text: string, mayStay = NONE, write = (seen: string): Html | string => seen): Html {
  const parts: (string | Html)[] = [];
  let end = 0;
  for (const { 0: run, index } of text.matchAll(UNSEEN)) {
    if (mayStay(run, text, index)) continue;
    parts.push(write(text.slice(end, index)), markOf(run));
    end = index + run.length;
  }
  return html`${parts}${write(text.slice(end))}`;
}

/** Explains the boxes, if `markup` has any. Text cannot forge one, since its brackets are escaped. */
export function legendFor(markup: Html): Html | undefined {
  return String(markup).includes("<mark>") ? LEGEND : undefined;
}

function withWordsAsRead(text: string): Html {
  return html`${text.split(RIGHT_TO_LEFT).map((part, index) => (index % 2 === 0 ? part : html`<bdi>${part}</bdi>`))}`;
}

/** For names and values. The style keeps everything in stored order, but for words that are read from the right. */
export function exact(text: string): Html {
  return html`<code>${shown(text, NONE, withWordsAsRead)}</code>`;
}

/** In the order in which its script is read. That order can move nothing outside it. */
export function readable(line: string): Html {
  return html`<bdi>${shown(line, FOR_READING)}</bdi>`;
}

/** For a line that a requester claims, which may be a sentence as well as an id. */
export function claim(text: string): Html {
  return isAscii(text) ? exact(text) : html`<span class="line">${readable(text)}</span>`;
}

/** The name is the one that people know, and the subject the one that counts. */
export function named(subject: string, name: string | undefined): Html {
  return name === undefined ? exact(subject) : html`${readable(name)} <small>${exact(subject)}</small>`;
}

/** Lines stay lines. Blank ones go, so that they cannot feign the end of the page. */
export function prose(text: string): Html[] {
  return text.split(/\r?\n(?:[ \t]*\r?\n)*/).map((line) => html`<p dir="auto">${shown(line, FOR_READING)}</p>`);
}

/** What a person or a server said. */
export function quoted(text: string): Html {
  return html`<blockquote class="given">${prose(text)}</blockquote>`;
}

/** As JSON in ASCII alone, which can be read in only one way. */
export function exactForm(value: unknown): Html {
  const json = JSON.stringify(value).replace(/[^ -~]/g, escapeUnit);
  return html`<details class="exact"><summary>Exact form</summary><code>${shown(json, FOR_READING)}</code></details>`;
}

/** A list of names and values, less those that are absent. */
export function facts(rows: readonly (readonly [name: string, value: Html | string | undefined])[]): Html {
  const items = rows.map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return html`<dl class="facts">${items}</dl>`;
}
