// What the API and the page share, since they answer at the same addresses.
import type { Context } from "hono";
import { isObject } from "../envelope/parsed.js";
import { DECISIONS, type Decision, type Ruling } from "./deciding.js";
import type { Ledger } from "./ledger.js";
import { KINDS, type ListQuery } from "./listing.js";
import type { Form } from "./page/forms.js";
import { invalid, readReason } from "./request.js";
import type { SignIn } from "./sign-in/flow.js";

/** What a form of the page has sent. There is no `form` unless its stamp is ours. */
interface Posted {
  readonly reason: string | undefined;
  readonly form?: Form | undefined;
}

/** There is no `ledger` until the viewer is known, and no `signIn` but for a browser. */
export type Environment = { Variables: { ledger: Ledger; signIn: SignIn | undefined; posted: Posted | undefined } };

export const DECISION_PATH = `/:id/:decision{(?:${Object.keys(DECISIONS).join("|")})}`;

const MAX_SEARCH = 200;

function reasonIn(body: string): unknown {
  if (!body.trimStart().startsWith("{")) return new URLSearchParams(body).get("reason");
  try {
    const value: unknown = JSON.parse(body);
    return isObject(value) ? value.reason : undefined;
  } catch {
    throw invalid('The body is not valid JSON. Send {"reason":"..."}, or no body.');
  }
}

/** For a request that matched `DECISION_PATH`, whose pattern admits only the known decisions. */
export async function rulingIn({ req }: Context): Promise<Ruling & { readonly id: string }> {
  const { id, decision } = req.param() as { id: string; decision: Decision };
  return { id, decision, reason: decision === "approve" ? undefined : readReason(reasonIn(await req.text())) };
}

export function selectionIn({ req }: Context): ListQuery {
  const { status, q: search } = req.query();
  const kind = KINDS.find((each) => each === status);
  if (status && !kind) throw invalid(`The status must be one of: ${KINDS.join(", ")}.`);
  if (search && search.length > MAX_SEARCH) throw invalid(`A search may have ${MAX_SEARCH} characters.`);
  return { kind, search: search?.trim() || undefined };
}
