// Tells the person who ran `waybill up` where clients connect.
import type { Logger } from "pino";
import { type Address, formatAddress, reachable } from "../../base/address.js";
import { firstFew } from "../../base/few.js";
import { type Config, isBuiltIn, targetsOf } from "../../config/config.js";
import { LOCAL_URL } from "../../contract/listener.js";
import { locationsOf, urlOf } from "../../routing/resources.js";

/** Undefined where it is no URL, or is not known yet. */
export function listenerUrl(listener: Address | undefined): URL | undefined {
  const isKnown = listener && "port" in listener && listener.port !== 0;
  return isKnown ? new URL(`http://${formatAddress(reachable(listener))}`) : undefined;
}

/** Envoy has the environment with which `waybill up` was started, and a later change to a shell's does not reach it. */
function reportMissingKeys(config: Config, log: Logger): void {
  const missing = targetsOf(config).flatMap(({ name, credential }) => {
    const variable = credential?.kind === "key" && "env" in credential.secret ? credential.secret.env : undefined;
    return variable === undefined || process.env[variable] ? [] : [{ name, variable }];
  });
  for (const fields of firstFew(missing)) {
    log.error(fields, "its key is not set, so its calls fail; restart waybill up with it, or keep the key in a file");
  }
}

function reportWrongPort({ publicUrl }: Config, listener: URL | undefined, log: Logger): void {
  if (!listener || publicUrl?.href !== `${LOCAL_URL}/` || listener.port === publicUrl.port) return;
  log.warn(
    { listener: listener.origin },
    "publicUrl has another port than the listener, so these addresses lead elsewhere",
  );
}

/** The function that it returns logs each public address that the last config did not have, and what would fail there. */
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
    reportMissingKeys(config, log);
    reportWrongPort(config, listener, log);
    known = new Set(addresses.map(({ url }) => url));
  };
}
