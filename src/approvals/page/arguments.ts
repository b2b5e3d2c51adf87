// A call's arguments. Each has one short row, so a long one cannot bury the next; long ones then follow in full.
import { html } from "hono/html";
import { counted } from "../../base/counted.js";
import type { Approval } from "../view.js";
import { clipperFor } from "./clipping.js";
import { exact, exactForm, type Html, isAscii, readable } from "./text.js";

export const MAX_ROW = 120;
export const PREVIEW = 48;
/** Deeper values stay on one line, or a phone would have no width left for them. */
const MAX_INDENTS = 4;

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "list";
  return typeof value === "string" ? "text" : typeof value;
}

export function isLong(member: [key: string, value: unknown]): boolean {
  return JSON.stringify(member).length > MAX_ROW;
}

/** A run of blank lines is counted, so that it cannot feign the end of the text. */
function linesOf(written: string): Html {
  const text = written.replace(/\r?\n$/, "");
  const lines = text.split(/\r?\n/);
  const parts = text.split(/((?:\r?\n[ \t]*)+\r?\n)|\r?\n/).map((part, index) => {
    if (index % 2 === 0) return html`<div class="line">${readable(part)}</div>`;
    const blanks = part === undefined ? 0 : part.split("\n").length - 2;
    return blanks > 1
      ? html`<div class="note">${counted(blanks, "blank line")}</div>`
      : blanks > 0 && html`<div class="line"></div>`;
  });
  return html`<div class="lines">${parts}</div><div class="note">End of ${counted(lines.length, "line")}</div>`;
}

function textOf(text: string): Html {
  if (text.trim().includes("\n")) return linesOf(text);
  const json = JSON.stringify(text);
  return isAscii(json) ? exact(json) : html`<span class="line">"${readable(json.slice(1, -1))}"</span>`;
}

/** As JSON, so that "1" is not 1. */
function jsonOf(value: unknown, indents = 0): Html {
  if (typeof value === "string") return textOf(value);
  const members = typeof value === "object" && indents < MAX_INDENTS ? Object.entries(value ?? {}) : [];
  if (members.length === 0) return exact(JSON.stringify(value));
  const isList = Array.isArray(value);
  // The order of a list means something. In an object, long members go last.
  const ordered = isList ? members : [...members.filter((each) => !isLong(each)), ...members.filter(isLong)];
  const lines = ordered.map(
    ([key, member]) =>
      html`<div class="member">${isList ? "" : exact(`${JSON.stringify(key)}: `)}${jsonOf(member, indents + 1)}</div>`,
  );
  return html`${exact(isList ? "[" : "{")}${lines}${exact(isList ? "]" : "}")}`;
}

/** An unusual name gets quotes, which show where it starts and ends. */
export function argumentName(key: string): string {
  return /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);
}

function row(name: string, value: unknown, content: Html): Html {
  return html`<div><dt>${exact(name)} <small>${typeOf(value)}</small></dt><dd>${content}</dd></div>`;
}

function cautionFor(key: string, value: unknown): Html | undefined {
  if (isAscii(JSON.stringify([key, value]))) return undefined;
  return html`<p class="caution">Not all ASCII: a character may only look like another.</p>`;
}

function wholeRow(key: string, value: unknown): Html {
  const caution = cautionFor(key, value);
  // What is shown for reading hides the kind of a line end, and the order of right-to-left text.
  const needsExactForm = caution !== undefined || JSON.stringify(value).includes("\\n");
  const content = html`${jsonOf(value)}${caution}${needsExactForm && exactForm({ [key]: value })}`;
  return row(argumentName(key), value, content);
}

export function argumentList(values: Approval["arguments"]): Html {
  const rows: Html[] = [];
  const longRows: Html[] = [];
  const members = Object.entries(values);
  const clipped = clipperFor(
    members.flatMap(([key, value]) => [argumentName(key), JSON.stringify(value)]),
    PREVIEW,
  );
  for (const [key, value] of members) {
    const whole = wholeRow(key, value);
    if (!isLong([key, value])) {
      rows.push(whole);
      continue;
    }
    longRows.push(whole);
    const notice = html`<p class="caution">Long. All of it is <a href="#long">below</a>.</p>`;
    const preview = html`<span class="line">${readable(clipped(JSON.stringify(value)))}</span>`;
    rows.push(row(clipped(argumentName(key)), value, html`${preview}${notice}${cautionFor(key, value)}`));
  }
  return html`<h3>${counted(rows.length, "argument")}</h3>
    <dl class="arguments">${rows}</dl>
    ${longRows.length > 0 && html`<h3 id="long">${counted(longRows.length, "long argument")}, in full</h3><dl class="arguments">${longRows}</dl>`}`;
}
