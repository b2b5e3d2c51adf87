// Tells the person who ran `waybill up` where clients connect.
import type { Logger } from "pino";
import { type Address, formatAddress, reachable } from "../../base/address.js";
import { type Config, isBuiltIn, targetsOf } from "../../config/config.js";
import { locationsOf, urlOf } from "../../routing/resources.js";

/** Undefined where it is no URL, or is not known yet. */
export function listenerUrl(listener: Address | undefined): URL | undefined {
  const isKnown = listener && "port" in listener && listener.port !== 0;
  return isKnown ? new URL(`http://${formatAddress(reachable(listener))}`) : undefined;
}

/** The function that it returns logs each public address that the last config did not have. */
export function announcer(listener: URL | undefined, log: Logger): (config: Config) => void {
  let known = new Set<string>();
  return (config) => {
    const base = config.publicUrl ?? listener ?? new URL("http://localhost");
    const routed = targetsOf(config).filter((target) => target.url || isBuiltIn(config, target));
    const addresses = routed.flatMap((target) =>
      locationsOf(config, target)
        .filter(({ host, path }) => host !== undefined || target.paths.includes(path))
        .map((location) => ({ protocol: target.protocol, name: target.name, url: urlOf(base, location) })),
    );
    for (const address of addresses) if (!known.has(address.url)) log.info(address, "serving");
    known = new Set(addresses.map(({ url }) => url));
  };
}
