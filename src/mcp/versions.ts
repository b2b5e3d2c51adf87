/** The published versions, and whether an error for an unreadable request leaves `id` out instead of sending null. */
export const MCP_VERSIONS: ReadonlyMap<string, { readonly omitsUnknownId: boolean }> = new Map([
  ["2024-11-05", { omitsUnknownId: false }],
  ["2025-03-26", { omitsUnknownId: false }],
  ["2025-06-18", { omitsUnknownId: false }],
  ["2025-11-25", { omitsUnknownId: true }],
  ["2026-07-28", { omitsUnknownId: true }],
]);

export function mcpVersion(header: string | undefined): string {
  if (header === undefined) return "none";
  return MCP_VERSIONS.has(header) ? header : "other";
}
