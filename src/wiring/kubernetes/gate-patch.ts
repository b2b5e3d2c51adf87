// Envoy Gateway moves all ext_proc filters together, and has no field for some of the gate's settings. So its policy
// declares a stand-in, which brings the cluster and the routes, and these patches swap that for the real filter.
import { InputError } from "../../base/errors.js";
import { gateFilter } from "../filters.js";
import { typeUrl } from "../settings.js";
import { parseMap } from "../yaml-tree.js";
import { type Installation, ROUTER_FILTER, type Service } from "./resource.js";

/** `policy` is the EnvoyExtensionPolicy whose second extProc is the stand-in. */
export function gatePatches(policy: string, gate: Service, { gateway, namespace, listeners }: Installation): object[] {
  if (listeners.length === 0) {
    throw new InputError(
      "gate: Envoy Gateway patches a listener by its name; add --gateway-listener for the first listener on each port of the Gateway",
    );
  }
  const cluster = `envoyextensionpolicy/${namespace}/${policy}/extproc/1`;
  const name = `envoy.filters.http.ext_proc/${cluster}`;
  const filter = parseMap(gateFilter(cluster, `${gate.name}.${gate.namespace}:${gate.port}`));
  const value = { ...filter.toJSON(), name, disabled: true };
  // A patch that fails is skipped, so the stand-in goes only from a chain that has the real filter.
  const patched = `$..filters[?(@.typed_config.http_filters[-2].typed_config.mutation_rules.allow_envoy == true)]`;
  const standIn = `@.name == '${name}' && @.typed_config.mutation_rules exists false`;
  const operations = [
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
