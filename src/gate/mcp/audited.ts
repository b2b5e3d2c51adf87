// What of a tool call goes into the audit trail: its trace context, and only the fields that the config names.
import { incidentIdIn, traceIdIn } from "../../audit/context.js";
import type { Correlation } from "../../audit/trail.js";
import { key } from "../../envelope/keys.js";
import type { Member } from "../../envelope/member.js";
import { at } from "../../envelope/parsed.js";
import { scan } from "../../envelope/scan.js";
import { finishInTurns } from "../../envelope/steps.js";

const MAX_VALUE_BYTES = 4096;
const TOO_LARGE = "(too large to record)";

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

/** A caller must not be able to show the trail one value and the server another. */
export function auditedArguments(params: Member): object | undefined {
  const values = params.get("arguments");
  const fields = (values?.inside ?? []).map((member) => {
    if (member.ambiguous || values?.ambiguous) return [member.key.name, "(repeated, or in another letter case)"];
    return [member.key.name, member.byteLength > MAX_VALUE_BYTES ? TOO_LARGE : JSON.parse(member.json())];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

export function auditedResult(reply: unknown, names: readonly string[]): object | undefined {
  const fields = names.flatMap((name) => {
    const value = at(reply, "result", "structuredContent", name);
    return value === undefined ? [] : [[name, JSON.stringify(value).length > MAX_VALUE_BYTES ? TOO_LARGE : value]];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
