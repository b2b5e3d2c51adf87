// The places in the listener whose filters Envoy reads from files.
import { isDeepStrictEqual } from "node:util";
import { ACCESS_FILTER, AUTH_FILTER, filterRank, GATE_FILTER, STRIP_FILTER } from "../../contract/filters.js";
import { type HttpFilter, type Typed, typed, typeUrl } from "../envoy-api.js";
import { LIMIT_TYPES, LIMITS_FILTER } from "../filters/limits.js";

export interface Place {
  readonly name: string;
  readonly rank: number;
  readonly disabled: boolean | undefined;
  /** Those that it may ever hold. */
  readonly types: readonly string[];
  readonly settings: Typed;
  readonly isIdle: boolean;
}

/** The settings that a place was given last, if any. */
export type Published = (place: string) => unknown;

/** Idle, they keep their type. So they still obey a route of another config, or refuse its requests. */
const IDLE_GUARDS: readonly HttpFilter[] = [
  { name: AUTH_FILTER, typed_config: typed("extensions.filters.http.jwt_authn.v3.JwtAuthentication", {}) },
  { name: ACCESS_FILTER, typed_config: typed("extensions.filters.http.rbac.v3.RBAC", {}) },
];
const NOTHING = typed("extensions.filters.http.header_mutation.v3.HeaderMutation", {});

/** Each place costs Envoy an inotify instance, and Linux gives a user 128 by default. */
const LIMIT_PLACES = 8;
const BANKS = ["a", "b"] as const;

const isLimit = (name: string): boolean => name.startsWith(LIMITS_FILTER);

export function hasPlace(name: string): boolean {
  return [STRIP_FILTER, AUTH_FILTER, ACCESS_FILTER, GATE_FILTER].includes(name) || isLimit(name);
}

function placeOf({ name, disabled, typed_config: settings }: HttpFilter, isIdle: boolean): Place {
  const type = settings["@type"];
  return { name, rank: filterRank(name, type), disabled, types: [type], settings, isIdle };
}

function bankOf(bank: string, size: number, limits: readonly HttpFilter[]): Place[] {
  return Array.from({ length: size }, (_, index) => ({
    name: `${LIMITS_FILTER}.${bank}${index + 1}`,
    rank: filterRank(LIMITS_FILTER, LIMIT_TYPES.local),
    disabled: undefined,
    types: [...Object.values(LIMIT_TYPES).map(typeUrl), NOTHING["@type"]],
    settings: limits[index]?.typed_config ?? NOTHING,
    isIdle: index >= limits.length,
  }));
}

/**
 * A limit that moved between two places would be in neither for a moment. So a change to more than one place goes into
 * the bank that is idle, and only then is the other one emptied.
 */
function limitPlaces(limits: readonly HttpFilter[], published: Published): Place[] {
  const size = Math.max(1, Math.ceil(limits.length / LIMIT_PLACES)) * LIMIT_PLACES;
  const changesTo = (bank: string, filters: readonly HttpFilter[]): number =>
    bankOf(bank, size, filters).filter(({ name, settings }) => !isDeepStrictEqual(published(name) ?? NOTHING, settings))
      .length;
  const isIdle = (bank: string): boolean => changesTo(bank, []) === 0;
  const inUse = BANKS.find((bank) => !isIdle(bank) && changesTo(bank, limits) <= 1) ?? BANKS.find(isIdle) ?? BANKS[0];
  return BANKS.flatMap((bank) => bankOf(bank, size, bank === inUse ? limits : []));
}

/** `filters` are those of the config that have a place. */
export function placesFor(filters: readonly HttpFilter[], published: Published): Place[] {
  const singles = filters.filter(({ name }) => !isLimit(name));
  const idle = IDLE_GUARDS.filter(({ name }) => !singles.some((filter) => filter.name === name));
  return [
    ...singles.map((filter) => placeOf(filter, false)),
    ...idle.map((filter) => placeOf(filter, true)),
    ...limitPlaces(
      filters.filter(({ name }) => isLimit(name)),
      published,
    ),
  ].sort((one, other) => one.rank - other.rank);
}
