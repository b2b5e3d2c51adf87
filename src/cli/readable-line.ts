// A line of Envoy's access log, or of Waybill's own log, for a person.
import { isObject } from "../envelope/parsed.js";
import { oneLine } from "./output.js";

type Fields = Readonly<Record<string, unknown>>;

/** What Envoy's own filters did, by how the log's `response_code_details` begins. */
const ENVOY_VERDICTS: Readonly<Record<string, string>> = {
  via_upstream: "",
  jwt_authn: "no valid token",
  rbac_access_denied: "denied",
  ext_authz_denied: "denied",
  local_rate_limited: "rate limited",
  request_rate_limited: "rate limited",
  downstream_remote_disconnect: "closed by the client",
  upstream_reset_before_response_started: "the backend did not answer",
};

const words = (values: readonly unknown[], gap = " "): string => values.filter(Boolean).join(gap);

function verdictOf({ reason, response_code_details, mcp_outcome, a2a_task_state }: Fields): string {
  if (reason) return `refused: ${reason}`;
  const details = String(response_code_details ?? "");
  const known = Object.entries(ENVOY_VERDICTS).find(([start]) => details.startsWith(start));
  return words([mcp_outcome ?? a2a_task_state ?? known?.[1] ?? details]);
}

function callLine(call: Fields): string {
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

function eventLine({ level, time: _time, pid: _pid, hostname: _hostname, msg, ...rest }: Fields): string {
  const details = Object.entries(rest)
    .filter(([, value]) => value !== 0)
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`);
  return words([level !== "info" && `${level}:`, msg, ...details]);
}

function parsed(line: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A recipe can give the access log another format. Such a line stays as it is. */
export function readableLine(line: string): string {
  const fields = parsed(line);
  if (!fields?.time) return oneLine(line.trimEnd());
  const clock = new Date(String(fields.time)).toTimeString().slice(0, 8);
  return oneLine(`${clock}  ${"response_code" in fields ? callLine(fields) : eventLine(fields)}`);
}
