// Envoy Gateway moves all ext_proc filters together, and has no field for some of the gate's settings. So its policy
// declares a stand-in, which brings the cluster and the routes, and these patches swap that for the real filter.
import { InputError } from "../../base/errors.js";
import { type HttpFilter, typeUrl } from "../envoy-api.js";
import type { ProcessorName } from "../filters/filter.js";
import { withoutComments } from "../message.js";
import { type Installation, ROUTER_FILTER } from "./resource.js";

type Operation = { readonly op: "add" | "remove"; readonly jsonPath: string; readonly value?: HttpFilter };
type JsonPatch = { readonly type: string; readonly name: string; readonly operation: Operation };

/** Positions in the `extProc` list of the EnvoyExtensionPolicy. */
const POSITIONS: Readonly<Record<ProcessorName, number>> = { label: 0, gate: 1 };

/** The cluster that Envoy Gateway makes for one entry of the EnvoyExtensionPolicy `policy`. */
export function policyCluster(policy: string, processor: ProcessorName, { namespace }: Installation): string {
  return `envoyextensionpolicy/${namespace}/${policy}/extproc/${POSITIONS[processor]}`;
}

export function gatePatches(policy: string, gate: HttpFilter, installation: Installation): JsonPatch[] {
  const { gateway, namespace, listeners } = installation;
  if (listeners.length === 0) {
    throw new InputError(
      "gate: Envoy Gateway patches a listener by its name; add --gateway-listener for the first listener on each port of the Gateway",
    );
  }
  const name = `envoy.filters.http.ext_proc/${policyCluster(policy, "gate", installation)}`;
  const value = { ...withoutComments(gate), name };
  // A patch that fails is skipped, so the stand-in goes only from a chain that has the real filter.
  const patched = `$..filters[?(@.typed_config.http_filters[-2].typed_config.mutation_rules.allow_envoy == true)]`;
  const standIn = `@.name == '${name}' && @.typed_config.mutation_rules exists false`;
  const operations: Operation[] = [
    { op: "add", jsonPath: `$..http_filters[?(@.name == '${ROUTER_FILTER}')]`, value },
    { op: "remove", jsonPath: `${patched}.typed_config.http_filters[?(${standIn})]` },
  ];
  return listeners.flatMap((listener) =>
    operations.map((operation) => ({
      type: typeUrl("config.listener.v3.Listener"),
      name: `${namespace}/${gateway}/${listener}`,
      operation,
    })),
  );
}
