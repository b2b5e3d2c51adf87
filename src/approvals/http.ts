// What the API and the page share, since they answer at the same addresses.
import type { Context } from "hono";
import { STATUSES, type Status } from "./approval.js";
import { DECISIONS, type Decision, type Ledger } from "./ledger.js";
import { invalid } from "./request.js";

export type Environment = { Variables: { ledger: Ledger } };

export const DECISION_PATH = `/:id/:decision{(?:${Object.keys(DECISIONS).join("|")})}`;

/** The parameters of a request that matched `DECISION_PATH`, whose pattern admits only the known decisions. */
export function decisionIn({ req }: Context): { id: string; decision: Decision } {
  return req.param() as { id: string; decision: Decision };
}

export function statusIn(text: string | undefined): Status | undefined {
  const status = STATUSES.find((each) => each === text);
  if (text !== undefined && !status) throw invalid(`The status must be one of: ${STATUSES.join(", ")}.`);
  return status;
}
