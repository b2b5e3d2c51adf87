// The arguments of a request in the list, in a few lines that tell it from the others there.
import { html } from "hono/html";
import { counted } from "../../base/counted.js";
import type { Approval } from "../view.js";
import { argumentName, isLong, MAX_ROW, PREVIEW } from "./arguments.js";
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
    name: argumentName(key),
    json: JSON.stringify(value),
    isLong: isLong([key, value]),
  }));
}

/** If a request has too many lines, it drops those first that every such request for its tool has. */
function keptLines(approvals: readonly Approval[]): Map<Approval, Line[]> {
  const all = approvals.map((approval) => [approval, linesOf(approval)] as const);
  const common = new Map<string, Map<string, string>>();
  const isCommon = (tool: string, { name, json }: Line): boolean => common.get(tool)?.get(name) === json;
  for (const [{ tool }, lines] of all.filter(([, { length }]) => length > MAX_ROWS)) {
    const shared = common.has(tool) ? lines.filter((line) => isCommon(tool, line)) : lines;
    common.set(tool, new Map(shared.map(({ name, json }) => [name, json])));
  }
  return new Map(
    all.map(([approval, lines]) => {
      const rank = (line: Line): number => 2 * Number(isCommon(approval.tool, line)) + Number(line.isLong);
      const kept = new Set(lines.toSorted((one, other) => rank(one) - rank(other)).slice(0, MAX_ROWS));
      return [
        approval,
        lines.filter((line) => kept.has(line)).sort((one, other) => Number(one.isLong) - Number(other.isLong)),
      ];
    }),
  );
}

/** For any of `approvals`. Short values come first and whole. */
export function argumentSummaries(approvals: readonly Approval[]): (approval: Approval) => Html {
  const kept = keptLines(approvals);
  const all = [...kept.values()].flat();
  const clipName = clipperFor(
    all.map(({ name }) => name),
    PREVIEW,
  );
  const clipValue = clipperFor(
    all.map(({ json }) => json),
    MAX_ROW,
  );
  return (approval) => {
    const lines = kept.get(approval) ?? [];
    const rows = lines.map(
      ({ name, json }) =>
        html`<li>${exact(`${clipName(name)}:`)} <strong class="line">${readable(clipValue(json))}</strong></li>`,
    );
    const more = Object.keys(approval.arguments).length - lines.length;
    const isShortened = more > 0 || lines.some(({ name, json }) => name.length > PREVIEW || json.length > MAX_ROW);
    return html`<ul class="summary">${rows}
      ${more > 0 && html`<li class="note">and ${counted(more, "more argument")}</li>`}
      ${isShortened && html`<li class="note">Shortened. Digest ${exact(approval.digest.slice(0, DIGEST_DIGITS))}</li>`}
    </ul>`;
  };
}
