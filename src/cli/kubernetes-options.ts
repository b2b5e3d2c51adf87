// The options of `envoy-config` that Istio and Envoy Gateway share.
import { type Command, InvalidArgumentError } from "commander";
import type { Address } from "../base/address.js";
import { InputError } from "../base/errors.js";
import type { Config } from "../config/config.js";
import { serviceAt } from "../wiring/kubernetes/backends.js";
import { type Installation, isKubernetesName } from "../wiring/kubernetes/resource.js";

export interface KubernetesOptions {
  readonly gateway: string;
  readonly namespace: string;
  readonly hostname?: readonly string[] | undefined;
  readonly gatewayListener?: readonly string[];
  readonly waybill?: readonly Address[];
}

/** As the Helm chart installs it. */
const WAYBILL_SERVICE: Address = { host: "waybill", port: 9002 };

function parseName(text: string): string {
  if (isKubernetesName(text)) return text;
  throw new InvalidArgumentError("Write up to 63 lower-case letters, digits and inner hyphens.");
}

export function withKubernetesOptions(command: Command): Command {
  return command
    .option("--gateway <name>", "on Kubernetes, the Gateway", parseName, "agents")
    .option("--namespace <name>", "on Kubernetes, the Gateway's namespace", parseName, "default")
    .option(
      "--gateway-listener <name>",
      "on Envoy Gateway with the gate, a listener of the Gateway; repeat for each port",
      (text, earlier: string[] = []) => [...earlier, parseName(text)],
    );
}

export function installationOf(config: Config, options: KubernetesOptions): Installation {
  const { gateway, namespace, hostname: hostnames = [] } = options;
  const [address, second] = options.waybill ?? [WAYBILL_SERVICE];
  const waybill = address && !second && "host" in address && serviceAt(address.host, address.port, namespace);
  if (!waybill) throw new InputError("--waybill names one Service here; write NAME:PORT or NAME.NAMESPACE.svc:PORT");
  if (config.tls) {
    throw new InputError(
      "tls: this wiring calls Waybill without TLS; remove the key, and use the mesh or a network policy",
    );
  }
  if (config.mounts.size === 0) throw new InputError("both protocols are off, so there is nothing to wire; enable one");
  return { gateway, namespace, hostnames, listeners: [...new Set(options.gatewayListener)], waybill };
}
