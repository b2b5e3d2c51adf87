// The error bodies that callers can read, as Envoy's format strings. Each protocol's own code writes them.
import { a2aError } from "../../a2a/errors.js";
import type { Protocol } from "../../contract/names.js";
import { type Failure, plainError } from "../../envelope/error-reply.js";
import { mcpError } from "../../mcp/errors.js";
import { MCP_VERSIONS } from "../../mcp/versions.js";
import { allOf, has, isOneOf, noted, printed } from "./cel.js";

export interface Shape {
  readonly protocol: Protocol;
  /** CEL. The first shape that matches decides. */
  readonly when: string;
  readonly contentType: string;
  /** Whether it can answer a JSON-RPC request that has an id. */
  readonly answersRpc: boolean;
  body(failure: Failure): string;
}

/** The label stage has checked that the id is JSON text, so it goes in as it is. */
const ID = printed(`${has("rpc_id")} ? ${noted("rpc_id")} : 'null'`);
const OMITTING_ID = [...MCP_VERSIONS].filter(([, { omitsUnknownId }]) => omitsUnknownId).map(([version]) => version);
const JSON_TYPE = "application/json";

const IS_JSONRPC = isOneOf("a2a_binding", ["jsonrpc"]);
const IS_V03 = isOneOf("a2a_version", ["0.3"]);

function a2aShape(when: string, binding: "jsonrpc" | "rest", version: "0.3" | "1.0"): Shape {
  const body = (failure: Failure): string => a2aError(binding, version, failure, ID);
  return { protocol: "a2a", when, contentType: JSON_TYPE, answersRpc: binding === "jsonrpc", body };
}

export const SHAPES: readonly Shape[] = [
  {
    protocol: "mcp",
    when: allOf(`!${has("rpc_id")}`, isOneOf("mcp_version", OMITTING_ID)),
    contentType: JSON_TYPE,
    answersRpc: false,
    body: (failure) => mcpError(String(OMITTING_ID[0]), failure, undefined),
  },
  {
    protocol: "mcp",
    when: has("mcp_version"),
    contentType: JSON_TYPE,
    answersRpc: true,
    body: (failure) => mcpError("none", failure, ID),
  },
  // Envoy moves the body into `grpc-message`.
  {
    protocol: "a2a",
    when: isOneOf("a2a_binding", ["grpc"]),
    contentType: "text/plain",
    answersRpc: false,
    body: plainError,
  },
  a2aShape(allOf(IS_JSONRPC, IS_V03), "jsonrpc", "0.3"),
  a2aShape(IS_JSONRPC, "jsonrpc", "1.0"),
  a2aShape(IS_V03, "rest", "0.3"),
  a2aShape(has("a2a_version"), "rest", "1.0"),
];
