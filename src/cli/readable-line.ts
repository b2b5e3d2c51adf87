// A line of Envoy's access log, or of Waybill's own log, for a person.
import { denialReason } from "../contract/denials.js";
import { type JsonObject, objectIn } from "./json-object.js";
import { oneLine } from "./output.js";

/** By how the log's `response_code_details` begins. */
const ENDINGS: Readonly<Record<string, string>> = {
  via_upstream: "",
  downstream_remote_disconnect: "closed by the client",
  upstream_reset_before_response_started: "the backend did not answer",
};

const words = (values: readonly unknown[], gap = " "): string => values.filter(Boolean).join(gap);

function verdictOf({ reason, response_code_details, mcp_outcome, a2a_task_state }: JsonObject): string {
  const details = String(response_code_details ?? "");
  const refusal = reason ?? denialReason(details);
  if (refusal) return `refused: ${refusal}`;
  const known = Object.entries(ENDINGS).find(([start]) => details.startsWith(start));
  return words([mcp_outcome ?? a2a_task_state ?? known?.[1] ?? details]);
}

function callLine(call: JsonObject): string {
  const what = words([
    call.mcp_servername ?? call.a2a_agent,
    call.mcp_method ?? call.a2a_method,
    call.mcp_toolname ?? call.mcp_promptname,
  ]);
  return words(
    [
      String(call.response_code),
      what || words([call.method, call.path]),
      `${call.duration_ms} ms`,
      verdictOf(call),
      call.user_id && `by ${call.user_id}`,
    ],
    "  ",
  );
}

function eventLine({ level, time: _time, pid: _pid, hostname: _hostname, msg, ...rest }: JsonObject): string {
  const details = Object.entries(rest)
    .filter(([, value]) => value !== 0)
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`);
  return words([level !== "info" && `${level}:`, msg, ...details]);
}

/** A recipe can give the access log another format. Such a line stays as it is. */
export function readableLine(line: string): string {
  const fields = objectIn(line);
  if (!fields?.time) return oneLine(line.trimEnd());
  const clock = new Date(String(fields.time)).toTimeString().slice(0, 8);
  return oneLine(`${clock}  ${"response_code" in fields ? callLine(fields) : eventLine(fields)}`);
}
