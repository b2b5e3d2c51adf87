// How Envoy must call Waybill's two ext_proc services.
import { GATE_FILTER, LABEL_FILTER } from "./filters.js";
import { CALLER_NAMESPACE, METADATA_NAMESPACE } from "./metadata.js";

type SendMode = "SEND" | "SKIP";
type BodyMode = "NONE" | "BUFFERED" | "STREAMED";

/** Envoy's `processing_mode`. */
export type Modes = {
  readonly request_header_mode?: SendMode;
  readonly request_body_mode?: BodyMode;
  readonly request_trailer_mode?: SendMode;
  readonly response_header_mode?: SendMode;
  readonly response_body_mode?: BodyMode;
  readonly response_trailer_mode?: SendMode;
};

export interface Processor {
  readonly filter: string;
  /** The service cannot keep its promise without these. */
  readonly requiredModes: Modes;
  /** Printed too, but a config without them is still safe. */
  readonly advisedModes: Modes;
  readonly messageTimeout: string;
  /** The longer time that it may ask for. An Envoy without this setting gives up after `messageTimeout`. */
  readonly maxMessageTimeout?: string;
  /** The metadata namespaces that Envoy sends to the service. */
  readonly reads: readonly string[];
  /** The metadata namespaces that Envoy accepts from it. */
  readonly writes: readonly string[];
  /** Whether it sets `x-envoy-*` headers, which Envoy forbids by default. */
  readonly setsEnvoyHeaders: boolean;
  /** Whether it tells Envoy which request bodies it does not need. An Envoy that sends them anyway is only slower. */
  readonly skipsBodies: boolean;
  /** The headers on which its decisions depend. Envoy must show it all of them. */
  readonly judgedHeaders: readonly string[];
}

/** Headers that make some servers run another verb than the one sent. */
export const METHOD_OVERRIDES: readonly string[] = [
  "x-http-method-override",
  "x-http-method",
  "x-method-override",
].flatMap((name) => [name, name.replaceAll("-", "_")]);

/** The gate sets this to 0, so that a call that it let through runs once. */
export const MAX_RETRIES_HEADER = "x-envoy-max-retries";

/**
 * Envoy sends this with each call to a filter that has `allow_mode_override`. It does not say whether it has obeyed an
 * override, and an answer in the wrong mode would fail the response.
 */
export const DUPLEX_HEADER = "x-waybill-duplex";

/** What the gate asks for when a reply has to wait for room. */
export const MORE_TIME_SECONDS = 60;

const REQUEST_LINE = [":authority", ":method", ":path"];
const BODY_HEADERS = ["content-type", "content-encoding", "content-length"];
const PROTOCOL_HEADERS = ["a2a-version", "mcp-method", "mcp-name", "mcp-protocol-version"];

const WHOLE_REQUEST: Modes = {
  request_header_mode: "SEND",
  request_body_mode: "BUFFERED",
  request_trailer_mode: "SEND",
};

export const LABEL_PROCESSOR: Processor = {
  filter: LABEL_FILTER,
  requiredModes: WHOLE_REQUEST,
  advisedModes: { response_header_mode: "SKIP" },
  // Envoy's 200 ms is too short for a large body.
  messageTimeout: "5s",
  reads: [],
  writes: [METADATA_NAMESPACE],
  setsEnvoyHeaders: false,
  skipsBodies: false,
  judgedHeaders: [...REQUEST_LINE, ...BODY_HEADERS, "upgrade", ...METHOD_OVERRIDES, ...PROTOCOL_HEADERS],
};

export const GATE_PROCESSOR: Processor = {
  filter: GATE_FILTER,
  requiredModes: { ...WHOLE_REQUEST, response_header_mode: "SEND", response_body_mode: "STREAMED" },
  advisedModes: { response_trailer_mode: "SEND" },
  // The gate waits for its store.
  messageTimeout: "10s",
  maxMessageTimeout: `${MORE_TIME_SECONDS}s`,
  reads: [METADATA_NAMESPACE, CALLER_NAMESPACE],
  writes: [METADATA_NAMESPACE],
  setsEnvoyHeaders: true,
  skipsBodies: true,
  judgedHeaders: [
    ...REQUEST_LINE,
    ":status",
    ...BODY_HEADERS,
    "mcp-session-id",
    "last-event-id",
    "grpc-accept-encoding",
    "grpc-encoding",
    "grpc-status",
    "cache-control",
    "expires",
  ],
};
