// Works out which filters run on each route, and with which overrides.
import type { Field } from "./field.js";
import type { Chain, Filter, Route } from "./model.js";
import { routeListOf } from "./route-tree.js";

interface Upgrade {
  readonly name: string;
  readonly enabled: boolean;
  /** Empty when the upgrade runs the usual filters. */
  readonly filters: readonly Filter[];
}

/** One entry of a `typed_per_filter_config`. Any entry that does not disable its filter enables it. */
function overrideOf(entry: Field): { disabled: boolean; config: Field } {
  const { type, config } = entry.unpack();
  if (type !== "FilterConfig") return { disabled: false, config };
  return { disabled: config.get("disabled").flag ?? false, config: config.get("config").unpack().config };
}

function running(filters: readonly Filter[], levels: readonly Field[]): Filter[] {
  return filters.flatMap((filter) => {
    const entries = levels
      .map((level) => level.get("typed_per_filter_config").entry(filter.name))
      .filter(({ isSet }) => isSet)
      .map(overrideOf);
    const overrides = entries.map(({ config }) => config).filter((config) => config.values.length > 0);
    // Many filters have a switch of their own, such as the one in ExtProcPerRoute.
    const isOff = (entries[0] ?? filter).disabled || overrides[0]?.get("disabled").flag;
    return isOff ? [] : [{ ...filter, overrides }];
  });
}

function isEnabled({ name, enabled }: Upgrade, action: Field): boolean {
  const isNamesake = (each: Field): boolean => each.get("upgrade_type").text?.toLowerCase() === name.toLowerCase();
  const own = action.get("upgrade_configs").items.find(isNamesake);
  return own ? (own.get("enabled").flag ?? true) : enabled;
}

function hostsOf(host: Field, match: Field): string[] {
  const authority = match.get("headers").items.find(({ name }) => name === ":authority");
  const exact = authority?.get("string_match.exact").or(authority.get("exact_match"));
  const domains = exact?.isSet ? exact.texts : host.get("domains").texts;
  return domains.map((domain) => domain.replace(/:\*$/, ":80").replace("*", "any"));
}

type Levels = [route: Field, host: Field, table: Field];

/** One for each weighted cluster, and again for each upgrade that has filters of its own. */
function waysThrough(chain: Chain, levels: Levels, upgrades: readonly Upgrade[]): Omit<Route, "siblings">[] {
  const [route, host] = levels;
  const match = route.get("match");
  const action = route.get("route");
  const mirrors = [action, ...levels]
    .flatMap((level) => level.get("request_mirror_policies").items)
    .flatMap((mirror) => mirror.get("cluster").texts);
  const weighted = action.get("weighted_clusters.clusters").named("cluster");
  const usable = upgrades.filter((upgrade) => upgrade.filters.length > 0 && isEnabled(upgrade, action));
  return (weighted.length > 0 ? weighted : [action]).flatMap((share) =>
    [undefined, ...usable].map((upgrade) => ({
      where: (upgrade ? share.as("upgrade", upgrade.name) : share).where,
      chain,
      hosts: hostsOf(host, match),
      match,
      action,
      clusters: action.isSet ? [...share.get("cluster").or(share.get("name")).texts, ...mirrors] : [],
      levels: [share, ...levels],
      filters: running((upgrade ?? chain).filters, [share, ...levels]),
      isUpgrade: upgrade !== undefined,
    })),
  );
}

export function routesOf(chain: Chain, table: Field, upgrades: readonly Upgrade[]): Route[] {
  return table
    .get("virtual_hosts")
    .named("virtual host")
    .flatMap((host) => {
      const siblings: Route[] = [];
      for (const route of routeListOf(host)) {
        siblings.push(...waysThrough(chain, [route, host, table], upgrades).map((way) => ({ ...way, siblings })));
      }
      return siblings;
    });
}
