import { type Config, isUnder, type PublicAddress, withoutFinalSlash } from "../config/config.js";
import { OTHER } from "../config/names.js";
import { foldCase, hostOf, type Place, placeOf } from "./place.js";
import { refuse } from "./refusal.js";

export const RETIRED = refuse(
  "retired",
  "A reload took this address out of the gateway's config, and Envoy may still route it to a backend. Use the new " +
    "address. The operator frees this one by updating Envoy's routes and then restarting Waybill.",
);

/** Where `path` lies, if only an earlier config would have placed it. `path` is one reading, with no query. */
export function retiredPlaceOf(config: Config, authority: string, path: string): Place | undefined {
  const current = placeOf(config, authority, path);
  if (current?.byHost) return undefined;
  const host = hostOf(authority).toLowerCase();
  const folded = foldCase(withoutFinalSlash(path));
  // Envoy routes by host first, so a path that is still published does not clear a retired host.
  const isOnHost = (address: PublicAddress): boolean => (address.host === undefined ? !current : address.host === host);
  const retired = config.retired.find((each) => isOnHost(each) && (each.path === "" || isUnder(folded, each.path)));
  if (!retired) return undefined;
  return {
    protocol: retired.protocol,
    name: OTHER,
    rawName: retired.name ?? "",
    target: undefined,
    rest: withoutFinalSlash(path).slice(retired.path.length),
    byHost: retired.host !== undefined,
    inexact: false,
  };
}
