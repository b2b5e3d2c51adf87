import { routesFor } from "../a2a/routes.js";
import { foldCase } from "../base/fold-case.js";
import { isUnder } from "../base/paths.js";
import type { Config } from "../config/config.js";
import type { Headers } from "../extproc/exchange.js";
import { climbsOut, readingsOf } from "../routing/path-readings.js";
import { type Place, placeOf } from "../routing/place.js";
import type { PublicAddress } from "../routing/published.js";
import { retiredPlaceOf } from "../routing/retired.js";
import { type LabelRefusal, refuse } from "./refusal.js";
import { verbOf } from "./verb.js";

export interface Scope {
  readonly place: Place;
  /** Set when a server behind us could take the request for another agent, server or operation. */
  readonly refusal: LabelRefusal | undefined;
}

const RETIRED = refuse(
  "retired",
  "A reload took this address out of the gateway's config, and Envoy may still route it to a backend. Use the new " +
    "address. The operator frees this one by updating Envoy's routes and then restarting Waybill.",
);
const AMBIGUOUS_TARGET = refuse(
  "ambiguous_path",
  "Servers could disagree on whom this host and path name. Send them exactly as published: in the same letter " +
    "case, with no escapes in the name, no doubled slash and no dot segment.",
);
const AMBIGUOUS_OPERATION = refuse(
  "ambiguous_path",
  "Servers could disagree on which operation this path names. Spell the route as the A2A specification does, with " +
    "escapes only in ids, and use JSON-RPC for an id that looks like a route.",
);
const UNKNOWN_ROUTE = refuse(
  "ambiguous_path",
  "This POST fits no A2A route, and a JSON-RPC path cannot hold ':', ';' or '%'. Check the path against the card.",
);

/** Undefined when no way of reading the host and path leads to an agent or server, or to a retired address. */
export function scopeOf(
  config: Config,
  headers: Headers,
  retiredAddresses: readonly PublicAddress[],
): Scope | undefined {
  const authority = headers.get(":authority") ?? "";
  const [path = ""] = (headers.get(":path") ?? "").split("?", 1);
  const readings = readingsOf(path);
  if (retiredAddresses.length > 0) {
    const retired = readings
      .map((reading) => retiredPlaceOf(config, retiredAddresses, authority, reading))
      .find(Boolean);
    if (retired) return { place: retired, refusal: RETIRED };
  }
  const places = readings.map((reading) => placeOf(config, authority, reading));
  const place = places.find((each) => each !== undefined);
  if (!place) return undefined;
  const agrees = (each: Place | undefined): each is Place => each !== undefined && staysAt(place, each);
  if (!places.every(agrees)) return { place, refusal: AMBIGUOUS_TARGET };
  const refusal = place.protocol === "a2a" ? doubtOperation(verbOf(headers), place, places) : undefined;
  return { place, refusal };
}

function staysAt(place: Place, reading: Place): boolean {
  if (reading.inexact || reading.protocol !== place.protocol || reading.name !== place.name) return false;
  // On its host a path is not rewritten, and dot segments could lead to another name that the backend serves.
  if (reading.byHost) return !reading.rest.split("/").includes("..");
  const foreign = reading.target?.foreignPaths ?? [];
  return !climbsOut(reading.rest) && !foreign.some((path) => isUnder(foldCase(reading.rest), path));
}

/**
 * Refuses a path that servers could read as different operations. A reading that fits no operation would run nothing,
 * so it does not count. That is why an id may hold `%2F`.
 */
function doubtOperation(verb: string, place: Place, readings: readonly Place[]): LabelRefusal | undefined {
  const routes = routesFor(verb, place.rest, "exact");
  const method = routes[0]?.method;
  const differs = ({ rest }: Place): boolean => routesFor(verb, rest, "lenient").some((each) => each.method !== method);
  if (routes.length > 1 || readings.some(differs)) return AMBIGUOUS_OPERATION;
  return verb === "POST" && method === undefined && /[:;%]/.test(place.rest) ? UNKNOWN_ROUTE : undefined;
}
