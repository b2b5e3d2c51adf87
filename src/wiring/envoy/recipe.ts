// A recipe is a fragment of Envoy config whose top-level keys say where each part goes.
import { isMap, isScalar, isSeq, type Node, visit, type YAMLMap, type YAMLSeq } from "yaml";
import { InputError } from "../../base/errors.js";
import { readText } from "../../base/read-text.js";
import { suggestion } from "../../base/suggest.js";
import type { Problem } from "../../config/problems.js";
import { YamlFile } from "../../config/yaml-file.js";
import { filterRank } from "../../contract/filters.js";
import { OWN_DOCUMENT } from "../../routing/routes.js";
import type { Plan } from "../plan.js";
import { listAt, mapAt, mapOf, merge, mergeNamed, nameOf } from "../yaml-tree.js";
import { collisionsOf } from "./collisions.js";
import { itemsBelow, type Part, textAt } from "./recipe-parts.js";

export interface Recipe {
  readonly yaml: YamlFile;
  /** With its comments, for splicing. */
  readonly nodes: YAMLMap;
  /** As plain values, for checking. */
  readonly root: Part;
}

/** The places in a bootstrap that recipes can reach. */
export interface Slots {
  readonly bootstrap: YAMLMap;
  readonly listener: YAMLMap;
  readonly filterChain: YAMLMap;
  readonly manager: YAMLMap;
  readonly virtualHosts: readonly YAMLMap[];
  readonly clusters: YAMLSeq;
  readonly plan: Plan;
}

export function slotsIn(bootstrap: YAMLMap, plan: Plan): Slots {
  const listener = mapAt(bootstrap, "static_resources", "listeners", 0);
  const filterChain = mapAt(listener, "filter_chains", 0);
  const manager = mapAt(filterChain, "filters", 0, "typed_config");
  const virtualHosts = listAt(manager, "route_config", "virtual_hosts").items.filter(isMap);
  const clusters = listAt(bootstrap, "static_resources", "clusters");
  return { bootstrap, listener, filterChain, manager, virtualHosts, clusters, plan };
}

/** `type` is the name of the filters' config message. */
export function filtersOfType({ manager }: Slots, type: string): YAMLMap[] {
  const filters = listAt(manager, "http_filters").items.filter(isMap);
  return filters.filter((filter) => String(filter.getIn(["typed_config", "@type"])).endsWith(`.${type}`));
}

export function rankOfNode(filter: unknown): number {
  const type = isMap(filter) && filter.getIn(["typed_config", "@type"]);
  return filterRank(String(nameOf(filter)), String(type));
}

function addFilters({ manager }: Slots, added: YAMLSeq): void {
  const filters = listAt(manager, "http_filters");
  filters.items = [...filters.items, ...mergeNamed(filters, added)].sort(
    (one, other) => rankOfNode(one) - rankOfNode(other),
  );
}

/** A new route goes after those of agents and servers, so it cannot shadow them, and never calls Waybill. */
function addRoutes({ virtualHosts, plan: { lastRoute } }: Slots, added: YAMLSeq): void {
  const lists = virtualHosts.map((host) => listAt(host, "routes"));
  const known = new Set(lists.flatMap(({ items }) => items.map(nameOf)));
  known.delete(undefined);
  for (const routes of lists) {
    const fresh = mergeNamed(routes, added)
      .filter(isMap)
      .filter((route) => !known.has(nameOf(route)));
    for (const route of fresh) merge(route, mapOf({ typed_per_filter_config: lastRoute.filterConfigs }));
    if (nameOf(routes.items.at(-1)) !== lastRoute.name) continue;
    const yields = (name: unknown): boolean => name === lastRoute.name || String(name).startsWith(OWN_DOCUMENT);
    routes.items.splice(routes.items.map(nameOf).findIndex(yields), 0, ...fresh);
  }
}

const MAP_KEYS: Readonly<Record<string, (slots: Slots) => readonly YAMLMap[]>> = {
  bootstrap: (slots) => [slots.bootstrap],
  listener: (slots) => [slots.listener],
  filter_chain: (slots) => [slots.filterChain],
  http_connection_manager: (slots) => [slots.manager],
  virtual_host: (slots) => slots.virtualHosts,
};

const LIST_KEYS: Readonly<Record<string, (slots: Slots, added: YAMLSeq) => void>> = {
  http_filters: addFilters,
  routes: addRoutes,
  clusters: ({ clusters }, added) => clusters.items.push(...mergeNamed(clusters, added)),
};

const KEYS = [...Object.keys(LIST_KEYS), ...Object.keys(MAP_KEYS)].join(", ");

function problemWith(key: string, value: unknown): string | undefined {
  if (Object.hasOwn(MAP_KEYS, key)) return isMap(value) ? undefined : "write a mapping";
  if (!Object.hasOwn(LIST_KEYS, key)) return `unknown key; a recipe's keys are ${KEYS}`;
  return isSeq(value) && value.items.every(isMap) ? undefined : "write a list of mappings";
}

export function readRecipe(file: string): Recipe {
  const yaml = new YamlFile(file, readText(file));
  // Refuses aliases that expand without bound, before they are expanded here.
  const root = { path: [], value: yaml.value() };
  const { document } = yaml;
  // The parts of a recipe go to different places, where an alias could come before its anchor.
  visit(document, { Alias: (_, alias) => alias.resolve(document)?.clone() as Node });
  visit(document, { Value: (_, node) => void delete node.anchor });
  const recipe = document.contents;
  if (!isMap(recipe)) throw yaml.error([{ path: [], message: `not a recipe; write a mapping of: ${KEYS}` }]);
  const problems = recipe.items.flatMap(({ key, value }): Problem[] => {
    const name = String(isScalar(key) ? key.value : key);
    const message = problemWith(name, value);
    return message ? [{ path: [name], message }] : [];
  });
  if (problems.length > 0) throw yaml.error(problems);
  return { yaml, nodes: recipe, root };
}

function splice(slots: Slots, recipe: YAMLMap): void {
  for (const { key, value } of recipe.items) {
    if (isMap(value)) for (const slot of MAP_KEYS[String(key)]?.(slots) ?? []) merge(slot, value);
    if (isSeq(value)) LIST_KEYS[String(key)]?.(slots, value);
  }
}

const ROUTE_ACTIONS = ["route", "redirect", "direct_response", "filter_action", "non_forwarding_action"];

function isWhole(route: YAMLMap): boolean {
  return route.has("match") && ROUTE_ACTIONS.some((action) => route.has(action));
}

/** A route that is not whole after every recipe was meant to change another, and found none of that name. */
function unknownRoutes({ root }: Recipe, { virtualHosts }: Slots): Problem[] {
  const routes = virtualHosts.flatMap((host) => listAt(host, "routes").items.filter(isMap));
  const known = new Set(routes.filter(isWhole).map((route) => String(nameOf(route) ?? "")));
  const strays = new Set(routes.filter((route) => !isWhole(route)).map((route) => String(nameOf(route) ?? "")));
  known.delete("");
  return itemsBelow(root, "routes").flatMap((route) => {
    const name = textAt(route, "name");
    if (name === "" || known.has(name) || !strays.has(name)) return [];
    const message = `no route has this name, and a new one needs a match and an action; ${suggestion(name, known)}`;
    return [{ path: [...route.path, "name"], message }];
  });
}

function refuseProblems(recipes: readonly Recipe[], problemsOf: (recipe: Recipe) => Problem[]): void {
  const messages = recipes.flatMap((recipe) => {
    const problems = problemsOf(recipe);
    return problems.length > 0 ? [recipe.yaml.error(problems).message] : [];
  });
  if (messages.length > 0) throw new InputError(messages.join("\n"));
}

export function spliceRecipes(slots: Slots, recipes: readonly Recipe[]): void {
  refuseProblems(recipes, ({ root }) => collisionsOf(root, slots.plan));
  for (const { nodes } of recipes) splice(slots, nodes);
  refuseProblems(recipes, (recipe) => unknownRoutes(recipe, slots));
}
