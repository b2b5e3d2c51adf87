// Where Waybill and its Gateway are, from the flags of `envoy-config` or from the `registration` key.
import type { Address } from "../../base/address.js";
import { InputError } from "../../base/errors.js";
import type { Config, GatewayPlace } from "../../config/config.js";
import { serviceAt } from "./backends.js";
import type { Installation } from "./resource.js";

export function installationAt(config: Config, placement: GatewayPlace, replicas: readonly Address[]): Installation {
  const { gateway, namespace, hostnames, sharesHostnames, listeners } = placement;
  const [address, second] = replicas;
  const waybill = address && !second && "host" in address && serviceAt(address.host, address.port, namespace);
  if (!waybill) throw new InputError("--waybill names one Service here; write NAME:PORT or NAME.NAMESPACE.svc:PORT");
  if (config.tls) {
    throw new InputError(
      "tls: this wiring calls Waybill without TLS; remove the key, and use the mesh or a network policy",
    );
  }
  if (config.mounts.size === 0) throw new InputError("both protocols are off, so there is nothing to wire; enable one");
  return { gateway, namespace, hostnames, sharesHostnames, listeners: [...new Set(listeners)], waybill };
}
