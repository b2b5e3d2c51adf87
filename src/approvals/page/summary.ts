// The arguments of a request in the list, in a few lines that tell it from the others there.
import { html } from "hono/html";
import { counted } from "../../base/counted.js";
import type { Approval } from "../view.js";
import { isLong, MAX_ROW, nameOf, PREVIEW } from "./arguments.js";
import { clipperFor } from "./clipping.js";
import { exact, type Html, readable } from "./text.js";

const MAX_ROWS = 6;
/** Too many for a requester to find two calls that share them. */
const DIGEST_DIGITS = 24;

interface Line {
  readonly name: string;
  readonly json: string;
  readonly isLong: boolean;
}

function linesOf({ arguments: values }: Approval): Line[] {
  return Object.entries(values).map(([key, value]) => ({
    name: nameOf(key),
    json: JSON.stringify(value),
    isLong: isLong([key, value]),
  }));
}

/** Tells whether all of `approvals` that are for the same tool have this very argument. */
function commonIn(approvals: readonly Approval[]): (tool: string, line: Line) => boolean {
  const counts = new Map<string, number>();
  const keyOf = (tool: string, line?: Line): string => JSON.stringify([tool, line?.name, line?.json]);
  for (const approval of approvals) {
    for (const line of [undefined, ...linesOf(approval)]) {
      const key = keyOf(approval.tool, line);
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
  }
  return (tool, line) => counts.get(keyOf(tool, line)) === counts.get(keyOf(tool));
}

/** For any of `approvals`. Short values come first and whole. If there are too many, those that all share go first. */
export function argumentSummaries(approvals: readonly Approval[]): (approval: Approval) => Html {
  const all = approvals.flatMap(linesOf);
  const clipName = clipperFor(
    all.map(({ name }) => name),
    PREVIEW,
  );
  const clipValue = clipperFor(
    all.map(({ json }) => json),
    MAX_ROW,
  );
  const isCommon = commonIn(approvals.filter((each) => Object.keys(each.arguments).length > MAX_ROWS));
  return (approval) => {
    const lines = linesOf(approval).sort((one, other) => Number(one.isLong) - Number(other.isLong));
    const telling =
      lines.length > MAX_ROWS ? [...lines.filter((line) => !isCommon(approval.tool, line)), ...lines] : lines;
    const kept = new Set([...new Set(telling)].slice(0, MAX_ROWS));
    const rows = lines
      .filter((line) => kept.has(line))
      .map(
        ({ name, json }) =>
          html`<li>${exact(`${clipName(name)}:`)} <strong class="line">${readable(clipValue(json))}</strong></li>`,
      );
    const more = lines.length - rows.length;
    const isShortened = more > 0 || lines.some(({ name, json }) => name.length > PREVIEW || json.length > MAX_ROW);
    return html`<ul class="summary">${rows}
      ${more > 0 && html`<li class="note">and ${counted(more, "more argument")}</li>`}
      ${isShortened && html`<li class="note">Shortened. Digest ${exact(approval.digest.slice(0, DIGEST_DIGITS))}</li>`}
    </ul>`;
  };
}
