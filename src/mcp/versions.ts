/** The published versions, and whether an error for an unreadable request leaves `id` out instead of sending null. */
export const MCP_VERSIONS: ReadonlyMap<string, { readonly omitsUnknownId: boolean }> = new Map([
  ["2024-11-05", { omitsUnknownId: false }],
  ["2025-03-26", { omitsUnknownId: false }],
  ["2025-06-18", { omitsUnknownId: false }],
  ["2025-11-25", { omitsUnknownId: true }],
  ["2026-07-28", { omitsUnknownId: true }],
]);

/** They have no sessions, and answer an unknown method with 404. */
export const SESSIONLESS_VERSIONS: readonly string[] = ["2026-07-28"];

/** How the path of an HTTP+SSE client's POST names its stream. Such a client ignores the body of a 200. */
export const OLD_TRANSPORT_QUERY = /[?&]session_?id=/i;

export function mcpVersion(header: string | undefined): string {
  if (header === undefined) return "none";
  return MCP_VERSIONS.has(header) ? header : "other";
}
