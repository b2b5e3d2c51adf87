// Finds the same resources in a bootstrap and in a config dump.
import type { Field } from "./field.js";

export interface Resources {
  readonly listeners: readonly Field[];
  readonly clusters: ReadonlyMap<string, Field>;
  /** What endpoint discovery gave, by the name that a cluster asks for. */
  readonly assignments: ReadonlyMap<string, Field>;
  readonly routeConfigs: ReadonlyMap<string, Field>;
  readonly filterConfigs: ReadonlyMap<string, Field>;
  readonly runtime: readonly Field[];
  readonly overload: Field | undefined;
}

function byName(kind: string, resources: readonly Field[]): Map<string, Field> {
  return new Map(resources.map((resource) => [resource.name, resource.as(kind, resource.name)]));
}

export function isEnvoyConfig(root: Field): boolean {
  const isDump = root.get("configs").items.some((section) => section.unpack().type.endsWith("ConfigDump"));
  return isDump || root.get("static_resources").isSet || root.get("dynamic_resources").isSet;
}

export function resourcesOf(root: Field): Resources {
  const sections = root.get("configs").items;
  const dumped = (list: string, path: string): Field[] =>
    sections.flatMap((section) => section.get(list).items.map((item) => item.get(path))).filter(({ isSet }) => isSet);
  const bootstrap = sections.map((section) => section.get("bootstrap")).find(({ isSet }) => isSet) ?? root;
  // A dump holds each static resource twice.
  const statics = (kind: string): Field[] => {
    const loaded = dumped(`static_${kind}s`, kind);
    return loaded.length > 0 ? loaded : bootstrap.get(`static_resources.${kind}s`).items;
  };
  const listeners = [
    ...statics("listener"),
    ...["active_state", "warming_state"].flatMap((state) => dumped("dynamic_listeners", `${state}.listener`)),
  ];
  return {
    listeners: listeners.map((listener, index) => listener.as("listener", listener.name || index + 1)),
    clusters: byName("cluster", [
      ...statics("cluster"),
      ...["dynamic_warming_clusters", "dynamic_active_clusters"].flatMap((list) => dumped(list, "cluster")),
    ]),
    assignments: new Map(
      dumped("dynamic_endpoint_configs", "endpoint_config").map((each) => [each.get("cluster_name").text ?? "", each]),
    ),
    routeConfigs: byName("route config", dumped("dynamic_route_configs", "route_config")),
    filterConfigs: byName("filter", dumped("ecds_filters", "ecds_filter")),
    overload: bootstrap === root && sections.length > 0 ? undefined : bootstrap.get("overload_manager"),
    runtime: bootstrap.get("layered_runtime.layers").items.map((layer) => layer.get("static_layer")),
  };
}
