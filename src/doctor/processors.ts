// Tells Waybill's two ext_proc filters from each other and from the rest, and reads their settings on a route.
import { CALLER_NAMESPACE, METADATA_NAMESPACE } from "../contract/metadata.js";
import { GATE_PROCESSOR, type Modes } from "../contract/processors.js";
import type { Field } from "./field.js";
import type { Filter } from "./model.js";

const SEND_MODES = ["DEFAULT", "SEND", "SKIP"];
const BODY_MODES = ["NONE", "STREAMED", "BUFFERED", "BUFFERED_PARTIAL", "FULL_DUPLEX_STREAMED", "GRPC"];

const MODE_DEFAULTS: Required<Modes> = {
  request_header_mode: "SEND",
  request_body_mode: "NONE",
  request_trailer_mode: "SKIP",
  response_header_mode: "SEND",
  response_body_mode: "NONE",
  response_trailer_mode: "SKIP",
};

export const MODE_KEYS = Object.keys(MODE_DEFAULTS) as (keyof Modes)[];

/** A route's override replaces the filter's setting whole. */
export function settingOf({ config, overrides }: Filter, path: string): Field {
  return overrides.reduceRight((wider, each) => each.get(`overrides.${path}`).or(wider), config.get(path));
}

export function modeOf(modes: Field, key: keyof Modes): string {
  const mode = modes.get(key).choice(key.includes("body") ? BODY_MODES : SEND_MODES);
  return mode === "DEFAULT" ? MODE_DEFAULTS[key] : mode;
}

export function namespacesOf(filter: Filter, direction: "receiving" | "forwarding"): Field {
  return settingOf(filter, `metadata_options.${direction}_namespaces`).get("untyped");
}

/** Whether the filter or its route lists the namespace. Both count, so that an override cannot hide our filter. */
function lists(filter: Filter, direction: "receiving" | "forwarding", namespace: string): boolean {
  return [filter, { ...filter, overrides: [] }].some((each) => namespacesOf(each, direction).texts.includes(namespace));
}

/** Finds a gate that lacks the setting by which gates are known, so that the lack can be reported. */
function actsAsGate(filter: Filter): boolean {
  const responseBody = modeOf(settingOf(filter, "processing_mode"), "response_body_mode");
  return (
    responseBody === GATE_PROCESSOR.requiredModes.response_body_mode || lists(filter, "forwarding", CALLER_NAMESPACE)
  );
}

/** Both receive the `waybill` namespace, and the gate also forwards it. Names do not count. */
export function processorsIn(filters: readonly Filter[]): Record<"label" | "gate", Filter | undefined> {
  const ours = filters.filter(
    (filter) => filter.type === "ExternalProcessor" && lists(filter, "receiving", METADATA_NAMESPACE),
  );
  const label = ours.find((filter) => !lists(filter, "forwarding", METADATA_NAMESPACE));
  const gate = ours.find(
    (filter) => filter !== label && (lists(filter, "forwarding", METADATA_NAMESPACE) || actsAsGate(filter)),
  );
  return { label, gate };
}
