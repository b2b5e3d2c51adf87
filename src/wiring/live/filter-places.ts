// The places in the listener whose filters Envoy reads from files.
import { ACCESS_FILTER, AUTH_FILTER, filterRank, GATE_FILTER, STRIP_FILTER } from "../../contract/filters.js";
import { type HttpFilter, type Typed, typed, typeUrl } from "../envoy-api.js";
import { LIMIT_TYPES, LIMITS_FILTER } from "../filters/limits.js";
import { PERS } from "../limits/tiers.js";
import type { Message } from "../message.js";
import { TEAM_LIMITS_FILTER } from "./team-limits.js";

export interface FilterPlace {
  readonly name: string;
  readonly rank: number;
  readonly disabled: boolean | undefined;
  /** Those that it may ever hold. */
  readonly types: readonly string[];
  readonly settings: Typed;
  readonly isIdle: boolean;
}

/** The settings that a place was given last, if any. */
export type LastSettings = (place: string) => Message | undefined;

/** Idle, they keep their type. So they still obey a route of another config, or refuse its requests. */
const IDLE_GUARDS: readonly HttpFilter[] = [
  { name: AUTH_FILTER, typed_config: typed("extensions.filters.http.jwt_authn.v3.JwtAuthentication", {}) },
  { name: ACCESS_FILTER, typed_config: typed("extensions.filters.http.rbac.v3.RBAC", {}) },
];
const NOTHING = typed("extensions.filters.http.header_mutation.v3.HeaderMutation", {});

/** Each place costs Envoy an inotify instance, and Linux gives a user 128 by default. */
const LIMIT_PLACES = 8;
/** How the names of the limits' filters begin, in the order in which they count. A team's are the narrower. */
const LIMIT_ROWS = PERS.flatMap((per) => [`${TEAM_LIMITS_FILTER}.${per}`, `${LIMITS_FILTER}.${per}`]);

const isLimit = (name: string): boolean => name.startsWith(LIMITS_FILTER);

export function hasPlace(name: string): boolean {
  return [STRIP_FILTER, AUTH_FILTER, ACCESS_FILTER, GATE_FILTER].includes(name) || isLimit(name);
}

/** Like `filterRank`, but it also orders the limits, and puts them ahead of a recipe's. */
export function rankInListener(name: string, rank: number): number {
  const row = LIMIT_ROWS.findIndex((start) => name.startsWith(start));
  return row < 0 ? rank : filterRank(name, LIMIT_TYPES.local) - 1 / (row + 2);
}

function placeOf({ name, disabled, typed_config: settings }: HttpFilter, isIdle: boolean): FilterPlace {
  const type = settings["@type"];
  return { name, rank: filterRank(name, type), disabled, types: [type], settings, isIdle };
}

function limitPlaces(row: string, filters: readonly HttpFilter[]): FilterPlace[] {
  const limits = filters.filter(({ name }) => name.startsWith(row));
  const size = Math.max(1, Math.ceil(limits.length / LIMIT_PLACES)) * LIMIT_PLACES;
  return Array.from({ length: size }, (_, index) => ({
    name: `${row}${index + 1}`,
    rank: filterRank(row, LIMIT_TYPES.local),
    disabled: undefined,
    types: [...Object.values(LIMIT_TYPES).map(typeUrl), NOTHING["@type"]],
    settings: limits[index]?.typed_config ?? NOTHING,
    isIdle: index >= limits.length,
  }));
}

/** `filters` are those of the config that have a place. */
export function placesFor(filters: readonly HttpFilter[]): FilterPlace[] {
  const singles = filters.filter(({ name }) => !isLimit(name));
  const idle = IDLE_GUARDS.filter(({ name }) => !singles.some((filter) => filter.name === name));
  return [
    ...singles.map((filter) => placeOf(filter, false)),
    ...idle.map((filter) => placeOf(filter, true)),
    ...PERS.flatMap((per) => limitPlaces(`${LIMITS_FILTER}.${per}`, filters)),
  ].sort((one, other) => one.rank - other.rank);
}

/** The places of the limits that move. In this order, each is in its new place before another takes its old one. */
export function movesAmong(places: readonly FilterPlace[], published: LastSettings): FilterPlace[] {
  const limits = places.filter(({ name }) => isLimit(name));
  const before = limits.map(({ name }) => published(name)?.stat_prefix);
  const moving = (direction: number): FilterPlace[] =>
    limits.filter(({ settings, isIdle }, to) => {
      const from = before.indexOf(settings.stat_prefix);
      return !isIdle && from >= 0 && Math.sign(to - from) === direction;
    });
  return [...moving(1).reverse(), ...moving(-1)];
}
