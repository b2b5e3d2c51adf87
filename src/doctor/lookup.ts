// Which routes, or rules of jwt_authn, a request can get to. Trying each in turn for each name would take quadratic time.
import { NAME_LABELS } from "../contract/labels.js";
import type { Field } from "./field.js";
import { ownPath, takesPath } from "./matching.js";
import type { Matching, Route } from "./model.js";
import { labelOf, referenceIn, stringMatcherOf } from "./reference.js";

interface Numbered<Item> {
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
  private readonly byName = new Map<string, Numbered<Item>[]>();
  private readonly byPath = new Map<string, Numbered<Item>[]>();

  constructor(items: readonly Item[]) {
    for (const [position, item] of items.entries()) {
      const name = nameIn(item.match);
      const index = name === undefined ? this.byPath : this.byName;
      const key = name ?? ownPath(item)?.toLowerCase() ?? "";
      const entries = index.get(key) ?? [];
      index.set(key, entries);
      entries.push({ item, position });
    }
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

const lookups = new WeakMap<readonly Route[], Lookup<Route>>();

/** The routes beside `route` that take `path`, in order. */
export function routesFor({ siblings }: Route, path: string, name?: string): Route[] {
  const lookup = lookups.get(siblings) ?? new Lookup(siblings);
  lookups.set(siblings, lookup);
  return lookup.taking(path, name);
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
