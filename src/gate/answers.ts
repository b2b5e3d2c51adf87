// How the gate tells Envoy that it has stopped a call, in the form that the call's client can read.
import { asErrorEvent, needsErrorAsEvent } from "../a2a/errors.js";
import type { Protocol } from "../contract/names.js";
import { GRPC } from "../envelope/error-reply.js";
import type { Headers, LocalReply } from "../extproc/exchange.js";
import { localReply } from "../label/local-reply.js";
import { errorBodyOf, type GateCall } from "./call.js";
import type { Refusal, Replay } from "./decision.js";
import { eventText } from "./reply/event-outlet.js";

/** The name of the SSE event in which that protocol's clients look for an error. */
export const ERROR_EVENTS: Readonly<Record<Protocol, string>> = { a2a: "error", mcp: "message" };

/**
 * Envoy has one way to answer in a backend's place, so a replay is sent as a refusal is, with the stored result as its
 * body. The reason becomes the log's `response_code_details`. The codes reach only a client that claims to speak gRPC.
 */
const REPLAYED = {
  reason: "approval_replayed",
  message: "",
  httpStatus: 200,
  rpcCode: -32600,
  grpcStatus: GRPC.PERMISSION_DENIED,
};

export function replayReply({ json }: Replay, requestHeaders: Headers): LocalReply {
  return localReply(REPLAYED, requestHeaders, json);
}

export function errorJson(call: GateCall, { json, failure }: Refusal): string {
  return json ?? errorBodyOf(call, failure);
}

export function refusalReply(call: GateCall | undefined, refusal: Refusal, requestHeaders: Headers): LocalReply {
  const { failure, headers } = refusal;
  const json = call ? errorJson(call, refusal) : refusal.json;
  const reply = { ...localReply(failure, requestHeaders, json), headers };
  const isEvent = call && failure.httpStatus === 200 && needsErrorAsEvent(call.labels);
  return isEvent ? { ...reply, ...asErrorEvent(reply.body) } : reply;
}

/**
 * The last event of a stream that the gate ends. An MCP client does not open its GET again after an error that looks
 * like an answer, so where no call waits for one, the error has a name that such clients skip.
 */
export function lastEvent(call: GateCall, refusal: Refusal, resumedId: string | undefined): string {
  const answersNothing = call.method === "stream" && resumedId === undefined;
  const answered = resumedId === undefined ? call : { ...call, labels: { ...call.labels, rpc_id: resumedId } };
  return eventText(answersNothing ? "error" : ERROR_EVENTS[call.protocol], errorJson(answered, refusal));
}
