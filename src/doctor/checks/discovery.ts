// With discovery in the config, cards and the catalog must come from it.
import { CARD_KEYS_PATH, CARD_PATHS, CATALOG_PATH } from "../../a2a/routes.js";
import { partCluster } from "../../contract/clusters.js";
import { placeOf } from "../../routing/place.js";
import { addressesOf, backendsBehind } from "../backends.js";
import { canGetTo } from "../lookup.js";
import { takesPath } from "../matching.js";
import type { Route, Spot } from "../model.js";
import { labelledRouteFor } from "../name-checks.js";
import { carriesCalls, type Survey } from "../survey.js";
import { type Check, when } from "./check.js";

/** By the generated name, or by the port, which Istio puts in a cluster's name. */
function isDiscovery({ config, envoy }: Survey, { clusters }: Route): boolean {
  const listen = config.discovery?.listen;
  const port = listen && "port" in listen ? listen.port : undefined;
  return clusters.some((name) => {
    const cluster = envoy.clusters.get(name);
    const hasPort = cluster && addressesOf(cluster).some((address) => address.endsWith(`:${port}`));
    return name === partCluster("discovery") || name.includes(`|${port}|`) || hasPort;
  });
}

/** A route that is only for cards, to a cluster that is no known agent's, is taken to be discovery's. */
export function leadsToAgent(survey: Survey, route: Route): boolean {
  if (backendsBehind(survey.backends, route).some(({ target }) => target)) return true;
  return carriesCalls(route) && !isDiscovery(survey, route);
}

function ownCards(survey: Survey): Spot[] {
  const { config, labelled } = survey;
  const cardsAt = (base: string): string[] => CARD_PATHS.map((card) => `${base}${card}`);
  const published = [...config.mounts.values()].flatMap(({ protocol, path }) =>
    protocol === "a2a" ? cardsAt(path) : [],
  );
  // No path of the gateway is published on an agent's own host.
  const pathsOn = ({ hosts }: Route): string[] =>
    placeOf(config, hosts[0] ?? "", "/")?.byHost ? cardsAt("") : [...cardsAt(""), ...published];
  const sites = new Map(labelled.map((route) => [route.siblings, route]));
  return [...sites.values()].flatMap((site) =>
    pathsOn(site).flatMap((path) => {
      const place = placeOf(config, site.hosts[0] ?? "", path);
      const route =
        place?.target?.protocol === "a2a" &&
        CARD_PATHS.includes(place.rest) &&
        labelledRouteFor(site, path, place.name);
      return route ? when(leadsToAgent(survey, route), route, `${JSON.stringify(path)} goes to the agent`) : [];
    }),
  );
}

function unrouted(survey: Survey, path: string): Spot[] {
  const serves = (route: Route): boolean =>
    route.action.isSet && canGetTo(route, path) && (isDiscovery(survey, route) || !takesPath(route, "/x"));
  return when(!survey.envoy.routes.some(serves), { where: "every virtual host" }, `no route for ${path}`);
}

export const DISCOVERY_CHECKS: readonly Check[] = [
  {
    level: "warning",
    code: "card_skips_discovery",
    harm: "Clients get the agent's own card, which leads them around the gateway.",
    fix: "Route both card paths to discovery, ahead of the agent's route, as waybill envoy-config does.",
    find: (survey) => (survey.config.discovery ? ownCards(survey) : []),
  },
  {
    level: "warning",
    code: "catalog_not_routed",
    harm: "Clients cannot list the agents, or fetch the key that verifies their cards.",
    fix: "Route the path to discovery, as waybill envoy-config does.",
    find: (survey) => {
      const { discovery } = survey.config;
      const paths = [...(discovery ? [CATALOG_PATH] : []), ...(discovery?.signingKey ? [CARD_KEYS_PATH] : [])];
      return paths.flatMap((path) => unrouted(survey, path));
    },
  },
];
