import { parseConfig } from "../../src/config/load.js";
import { finish } from "../../src/envelope/sliced.js";
import { Labelling } from "../../src/label/labelling.js";
import type { PublicAddress } from "../../src/routing/published.js";
import type { Request } from "./http.js";

export const configOf = (settings: object = {}) => parseConfig(JSON.stringify(settings), "test.yaml");

const DEFAULTS = configOf();

/** The pure labeller's final verdict. */
export function judge(request: Request, config = DEFAULTS, retired: readonly PublicAddress[] = []) {
  const { path, verb = "POST", host = "gateway", headers = {} } = request;
  const body = Buffer.from(request.body ?? "");
  const given = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
  const all = new Map([[":method", verb], [":authority", host], [":path", path], ...given]);
  const labelling = new Labelling(config, { headers: all, continues: body.length > 0, buffered: true }, retired);
  const verdict = labelling.awaitsBody ? finish(labelling.readBody(body)) : labelling.verdict;
  return { ...verdict, ...labelling.strip(all.keys()), reason: verdict.rejection?.reason, inScope: !!labelling.place };
}
