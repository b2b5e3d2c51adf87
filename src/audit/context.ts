// The W3C trace context that ties a call to a trace and an incident. Both are the caller's claim.
import { unescape as percentDecode } from "node:querystring";

const INCIDENT = /(?:^|,)\s*incident(?:[._-]?id)?\s*=([^,;]*)/i;

export function traceIdIn(traceparent: string | undefined): string | undefined {
  return /^[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-/.exec(traceparent ?? "")?.[1];
}

export function incidentIdIn(baggage: string | undefined): string | undefined {
  return percentDecode(INCIDENT.exec(baggage ?? "")?.[1]?.trim() ?? "") || undefined;
}
