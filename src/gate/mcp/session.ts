// The one reading of how a request relates to an MCP session.
import { unescape as decoded } from "node:querystring";
import { foldKey } from "../../base/fold-case.js";
import type { GateCall } from "../call.js";

export const SESSION_HEADER = "mcp-session-id";

export interface Session {
  /** As the client sent it in its header. Undefined if that is empty. */
  readonly id: string | undefined;
  /** Whatever some server would read from the query as a session's id. */
  readonly idsInQuery: readonly string[];
  /** The same on every request of one session, and on the stream that opened it. Set once it is known to be the caller's. */
  key: string | undefined;
  /** The id in the header as the server knows it, which lasts when Envoy wraps it with another address. Set with `key`. */
  serversId: string | undefined;
  /** HTTP+SSE, whose results travel on another connection than their calls. */
  isOldTransport: boolean;
  /** The server may take it for the start of HTTP+SSE, whatever its version header says, which a client sends when it reconnects. */
  readonly mayOpenOldTransport: boolean;
  /** What the aliases of its requests begin with, if they get any. No caller can learn another's. Set with `key`. */
  aliasPrefix: string | undefined;
  /** Set on the stream of HTTP+SSE, once it has told the client where to post. */
  hasAddress: boolean;
  /** Set at the end of a response that says that the server does not know the caller's own session. */
  isUnknownToServer: boolean;
}

const OLD_VERSIONS: readonly string[] = ["none", "2024-11-05"];
const SESSION_PARAMETER = /^(mcp)?sessionid$/;
/** Servers differ in case and punctuation, and some stop reading a name at a bracket or a NUL. */
const lettersOf = (name: string): string => foldKey(decoded(name)).replace(/(?<=d)[[\0].*|[^a-z]/gs, "");

/** The parameters that name a session, each as its written name and its value. Some servers also part them at `;`. */
export function sessionParameters(query: string): [name: string, id: string][] {
  if (query === "") return [];
  return query.split(/[&;]/).flatMap((parameter) => {
    const [name = "", value = ""] = parameter.split(/=(.*)/s);
    return SESSION_PARAMETER.test(lettersOf(name)) ? [[name, decoded(value.replaceAll("+", " "))]] : [];
  });
}

export function sessionOf({ method, headers, labels, query }: GateCall): Session {
  const id = headers.get(SESSION_HEADER) || undefined;
  const idsInQuery = [...new Set(sessionParameters(query).map(([, each]) => each))];
  const mayOpenOldTransport = method === "stream" && id === undefined;
  const opensOldTransport = mayOpenOldTransport && OLD_VERSIONS.includes(String(labels.mcp_version));
  const isOldTransport = opensOldTransport || idsInQuery.length > 0;
  return {
    id,
    idsInQuery,
    key: undefined,
    serversId: undefined,
    isOldTransport,
    mayOpenOldTransport,
    aliasPrefix: undefined,
    hasAddress: false,
    isUnknownToServer: false,
  };
}

/** For a server with a DNS name, Envoy wraps the id together with a replica's address. See `wiring/filters/session.ts`. */
export function serversOwnId(id: string): string {
  const [, wrapped] = id.split(";UV:");
  return wrapped === undefined ? id : Buffer.from(wrapped, "base64").toString();
}

/**
 * Python's `uuid4().hex`. Nothing else on the wire tells that SDK, or tells it from FastMCP, which keeps sessions
 * apart. One in 64 ids of 32 random hex digits looks the same.
 */
export function isOfPythonSdk(serversId = ""): boolean {
  return /^[\da-f]{12}4[\da-f]{3}[89ab][\da-f]{15}$/.test(serversId);
}
