// What of a tool call goes into the audit trail: its trace context, and only the fields that the config names.
import { incidentIdIn, traceIdIn } from "../../audit/context.js";
import type { Correlation } from "../../audit/trail.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { compact, objectText } from "../../envelope/json-text.js";
import { key } from "../../envelope/keys.js";
import type { Member } from "../../envelope/member.js";
import { MAX_KEPT_BYTES } from "../../envelope/outline.js";
import { scan } from "../../envelope/scan.js";
import { finishInTurns } from "../../envelope/sliced.js";

const MAX_VALUE_BYTES = 4096;
const TOO_LARGE = JSON.stringify("(too large to record)");
const AMBIGUOUS = JSON.stringify("(repeated, or in another letter case)");

/** The `params` of a tool call, with the given fields of its arguments found. */
export async function paramsOf(body: Uint8Array, fields: readonly string[]): Promise<Member | undefined> {
  const inside = [
    key("_meta", key("traceparent"), key("baggage")),
    key("arguments", ...fields.map((name) => key(name))),
  ];
  const { root, fault } = await finishInTurns(scan(body, key("", key("params", ...inside))));
  return fault ? undefined : root.get("params");
}

export function withMetaContext(correlation: Correlation, params: Member): Correlation {
  const text = (name: string): string | undefined => {
    const member = params.get("_meta")?.get(name);
    return member && member.byteLength <= 2 * MAX_VALUE_BYTES ? member.string() : undefined;
  };
  // Envoy's own tracing starts a trace in the header, so the one in the body is likelier to be the agent's.
  const traceId = traceIdIn(text("traceparent")) ?? correlation.traceId;
  return { ...correlation, traceId, incidentId: incidentIdIn(text("baggage")) ?? correlation.incidentId };
}

/** Values are recorded as JSON text, so that their numbers keep their digits. */
function recordable(json: string | undefined): string {
  const text = json && compact(json);
  return text === undefined || Buffer.byteLength(text) > MAX_VALUE_BYTES ? TOO_LARGE : text;
}

/** A caller must not be able to show the trail one value and the server another. */
export function auditedArguments(params: Member): string | undefined {
  const values = params.get("arguments");
  const fields = (values?.inside ?? []).map((member): [string, string] => {
    if (member.ambiguous || values?.ambiguous) return [member.key.name, AMBIGUOUS];
    return [member.key.name, member.byteLength > MAX_KEPT_BYTES ? TOO_LARGE : recordable(member.json())];
  });
  return fields.length > 0 ? objectText(fields) : undefined;
}

export function auditedResult(reply: Excerpt, names: readonly string[]): string | undefined {
  const fields = names.flatMap((name): [string, string][] => {
    const field = reply.get("result", "structuredContent", name);
    if (!field) return [];
    // What is not JSON, such as Python's NaN, is recorded as a string.
    const isJson = field.json === undefined || field.value !== undefined;
    return [[name, recordable(isJson ? field.json : JSON.stringify(field.json))]];
  });
  return fields.length > 0 ? objectText(fields) : undefined;
}
