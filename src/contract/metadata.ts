// Envoy's dynamic metadata, which filters can write and clients cannot.

/** Where Waybill writes its labels and notes. */
export const METADATA_NAMESPACE = "waybill";

/** What the label stage writes there besides the labels. Notes are for logs, never for rules. */
export const LABEL_NOTES = ["mcp_resource", "reason", "would_refuse", "rpc_id", "raw_method", "raw_name"] as const;
/** `mcp_task` is for the gate alone. It is `none` if the body neither names a task nor asks for one, and else absent. */
export type LabelNote = (typeof LABEL_NOTES)[number] | "mcp_task";

/** What the gate adds. */
export const GATE_NOTES = [
  "a2a_task_id",
  "a2a_context_id",
  "a2a_task_state",
  "a2a_events",
  "a2a_duplicate",
  "a2a_outcome",
  "mcp_outcome",
  "rpc_error_code",
  "approval_id",
] as const;
/** Under `access`, the gate also notes the rule by which it allowed the call. */
export const RULE_NOTE = "rule";
export type GateNote = (typeof GATE_NOTES)[number] | typeof RULE_NOTE;

/** Where jwt_authn writes the claims of a verified token. */
export const CALLER_NAMESPACE = "envoy.filters.http.jwt_authn";

/** The key of the claims in that namespace, which a provider sets with `payload_in_metadata`. */
export const CALLER_KEY = "caller";
/** Istio has no setting for the key, and always uses this one. */
export const ISTIO_CALLER_KEY = "payload";
/** In the order in which the gate tries them. */
export const CALLER_KEYS: readonly string[] = [CALLER_KEY, ISTIO_CALLER_KEY];
