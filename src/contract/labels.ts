// The labels, and the headers that are reserved for them.
import type { Protocol } from "./names.js";

/** Each label's metadata key, and its header. */
export const LABEL_HEADERS = {
  a2a_agent: "x-a2a-agent",
  a2a_method: "x-a2a-method",
  a2a_binding: "x-a2a-binding",
  a2a_version: "x-a2a-version",
  a2a_access: "x-a2a-access",
  mcp_servername: "x-mcp-servername",
  mcp_method: "x-mcp-method",
  mcp_toolname: "x-mcp-toolname",
  mcp_promptname: "x-mcp-promptname",
  mcp_version: "x-mcp-version",
  mcp_access: "x-mcp-access",
} as const;

export type Label = keyof typeof LABEL_HEADERS;

/** The label that holds the name of the agent or server. */
export const NAME_LABELS: Readonly<Record<Protocol, Label>> = { a2a: "a2a_agent", mcp: "mcp_servername" };

/** Headers that a client may not send. Some backends read an underscore as a hyphen. */
export const RESERVED_HEADER = /^x[-_](a2a|mcp)[-_]/;

/** The headers under its prefix that A2A itself defines. */
export const A2A_OWN_HEADERS: readonly string[] = ["x-a2a-extensions", "x-a2a-notification-token"];

/** Headers that only the gate may set. They tell a backend about the approval of a call. */
export const GATE_HEADERS = { approvalId: "x-mcp-approval-id", approver: "x-mcp-approver", permit: "x-mcp-permit" };

/** Matches those with any character in place of a hyphen. */
export const GATE_HEADER = new RegExp(`^(${Object.values(GATE_HEADERS).join("|").replaceAll("-", ".")})$`);

const labelHeaderNames: ReadonlySet<string> = new Set(Object.values(LABEL_HEADERS));

export function isLabelHeader(lowerCaseName: string): boolean {
  return labelHeaderNames.has(lowerCaseName.replaceAll("_", "-"));
}

/** Labels under the names of their headers. */
export function labelHeaders(labels: readonly (readonly [string, string])[]): [name: string, value: string][] {
  return labels.map(([label, value]) => [LABEL_HEADERS[label as Label], value]);
}
