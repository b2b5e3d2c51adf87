import { type Failure, jsonRpcError } from "../envelope/error-reply.js";
import { MCP_VERSIONS } from "./versions.js";

export function mcpError(version: string, failure: Failure, id: string | undefined): string {
  const unknownId = MCP_VERSIONS.get(version)?.omitsUnknownId ? undefined : "null";
  return jsonRpcError(id ?? unknownId, failure, { reason: failure.reason });
}
