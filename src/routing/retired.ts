import { foldCase } from "../base/fold-case.js";
import { isUnder, withoutFinalSlash } from "../base/paths.js";
import type { Config } from "../config/config.js";
import { OTHER } from "../contract/names.js";
import { hostOf, type Place, placeOf } from "./place.js";
import type { PublicAddress } from "./published.js";

/** Where `path` lies, if only an earlier config would have placed it. `path` is one reading, with no query. */
export function retiredPlaceOf(
  config: Config,
  addresses: readonly PublicAddress[],
  authority: string,
  path: string,
): Place | undefined {
  const current = placeOf(config, authority, path);
  if (current?.byHost) return undefined;
  const host = hostOf(authority).toLowerCase();
  const folded = foldCase(withoutFinalSlash(path));
  // Envoy routes by host first, so a path that is still published does not clear a retired host.
  const isOnHost = (address: PublicAddress): boolean => (address.host === undefined ? !current : address.host === host);
  const retired = addresses.find((each) => isOnHost(each) && (each.path === "" || isUnder(folded, each.path)));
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
