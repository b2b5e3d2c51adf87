// Which routes, or rules of jwt_authn, a request can get to. Trying each in turn for each name would take quadratic time.

import { groupBy } from "../base/group.js";
import { perObject } from "../base/memo.js";
import { NAME_LABELS } from "../contract/labels.js";
import type { Field } from "./field.js";
import { ownPath, takesPath } from "./matching.js";
import type { Matching, Route } from "./model.js";
import { labelOf, referenceIn, stringMatcherOf } from "./reference.js";

interface Filed<Item> {
  readonly item: Item;
  readonly position: number;
}

const NAMES: readonly unknown[] = Object.values(NAME_LABELS);
const CONDITIONS = ["headers", "query_parameters", "grpc", "runtime_fraction", "dynamic_metadata", "tls_context"];

/** The one agent or server that a match is for, if it says so by the label. */
function nameIn(match: Field): string | undefined {
  const exact = (matcher: Field): string[] => {
    const reference = referenceIn(matcher);
    const isInverted = matcher.get("invert_match").or(matcher.get("invert")).flag;
    if (!reference || isInverted || !NAMES.includes(labelOf(reference))) return [];
    const compared = stringMatcherOf(matcher).or(matcher.get("value.string_match"));
    return compared.get("ignore_case").flag ? [] : compared.get("exact").texts;
  };
  return [...match.get("headers").items, ...match.get("dynamic_metadata").items].flatMap(exact)[0];
}

/** Each item is filed under its name, or else its own path. A regex has none, and is filed under the empty path. */
export class Lookup<Item extends Matching> {
  private readonly byName: ReadonlyMap<string, Filed<Item>[]>;
  private readonly byPath: ReadonlyMap<string, Filed<Item>[]>;

  constructor(items: readonly Item[]) {
    const filed = items.map((item, position) => ({ item, position, name: nameIn(item.match) }));
    this.byName = groupBy(filed, ({ name }) => (name === undefined ? [] : [name]));
    this.byPath = groupBy(filed, ({ item, name }) => (name === undefined ? [ownPath(item)?.toLowerCase() ?? ""] : []));
  }

  /** In order, those that take the path, less those that are for another name. */
  taking(path: string, name = ""): Item[] {
    const folded = path.toLowerCase();
    const byPrefix = Array.from({ length: folded.length + 1 }, (_, end) => this.byPath.get(folded.slice(0, end)) ?? []);
    return [this.byName.get(name) ?? [], ...byPrefix]
      .flat()
      .filter(({ item }) => takesPath(item, path))
      .sort((one, other) => one.position - other.position)
      .map(({ item }) => item);
  }
}

const lookupOf = perObject((routes: readonly Route[]) => new Lookup(routes));

/** The routes beside `route` that take `path`, in order. */
export function routesFor({ siblings }: Route, path: string, name?: string): Route[] {
  return lookupOf(siblings).taking(path, name);
}

export function conditionsOf(match: Field): string[] {
  return CONDITIONS.filter((key) => match.get(key).isSet);
}

/** The first route beside `route` that takes `path`, whatever else the request holds. */
export function plainRouteFor(route: Route, path: string): Route | undefined {
  return routesFor(route, path).find(({ match }) => conditionsOf(match).length === 0);
}

/** Whether some request for `path` gets as far as `route`. */
export function canGetTo(route: Route, path: string): boolean {
  if (!takesPath(route, path)) return false;
  const routes = routesFor(route, path, nameIn(route.match));
  // The ways through one route share a match.
  return routes.find(({ match }) => match === route.match || conditionsOf(match).length === 0)?.match === route.match;
}
