// The one reading of how a request relates to an MCP session.
import { OLD_TRANSPORT_QUERY } from "../../mcp/versions.js";
import type { GateCall } from "../call.js";

export const SESSION_HEADER = "mcp-session-id";

export interface Session {
  /** As the client sent it in its header. */
  readonly id: string | undefined;
  /** HTTP+SSE, whose results travel on another connection than their calls. */
  readonly isOldTransport: boolean;
  /** The server may take it for the start of HTTP+SSE, whatever its version header says, which a client sends when it reconnects. */
  readonly mayOpenOldTransport: boolean;
}

const OLD_VERSIONS: readonly string[] = ["none", "2024-11-05"];

export function sessionOf({ method, headers, labels }: GateCall): Session {
  const id = headers.get(SESSION_HEADER);
  const mayOpenOldTransport = method === "stream" && id === undefined;
  const opensOldTransport = mayOpenOldTransport && OLD_VERSIONS.includes(String(labels.mcp_version));
  const isOldTransport = opensOldTransport || OLD_TRANSPORT_QUERY.test(String(headers.get(":path")));
  return { id, isOldTransport, mayOpenOldTransport };
}
