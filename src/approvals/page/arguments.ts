// A call's arguments. Each has one short row, so a long one cannot bury the next; long ones then follow in full.
import { html } from "hono/html";
import { counted } from "../../base/counted.js";
import type { Approval } from "../approval.js";
import { clipped, exact, type Html } from "./text.js";

const MAX_ROW = 120;
const PREVIEW = 24;
/** Deeper values stay on one line, or a phone would have no width left for them. */
const MAX_INDENTS = 4;

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "list";
  return typeof value === "string" ? "text" : typeof value;
}

function isLong(member: [key: string, value: unknown]): boolean {
  return JSON.stringify(member).length > MAX_ROW;
}

/** As JSON, so that "1" is not 1. */
function jsonOf(value: unknown, indents = 0): Html {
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
function nameOf(key: string): string {
  return /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);
}

function row(name: string, value: unknown, content: Html): Html {
  const mayDeceive = /[^ -~]/.test(name + JSON.stringify(value));
  return html`<div>
    <dt>${exact(name)} <small>${typeOf(value)}</small></dt>
    <dd>${content}${mayDeceive && html`<p class="caution">Not all ASCII: a character may only look like another.</p>`}</dd>
  </div>`;
}

export function argumentList(values: Approval["arguments"]): Html {
  const rows: Html[] = [];
  const longRows: Html[] = [];
  for (const [key, value] of Object.entries(values)) {
    const name = nameOf(key);
    const json = JSON.stringify(value);
    const whole = row(name, value, jsonOf(value));
    if (!isLong([key, value])) {
      rows.push(whole);
      continue;
    }
    longRows.push(whole);
    const notice = html`<p class="caution">Long. All of it is <a href="#long">below</a>.</p>`;
    rows.push(row(clipped(name, PREVIEW), value, html`${exact(clipped(json, PREVIEW))}${notice}`));
  }
  return html`<h3>${counted(rows.length, "argument")}</h3>
    <dl class="arguments">${rows}</dl>
    ${longRows.length > 0 && html`<h3 id="long">${counted(longRows.length, "long argument")}, in full</h3><dl class="arguments">${longRows}</dl>`}`;
}
