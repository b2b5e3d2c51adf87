// The options of `envoy-config` that Istio and Envoy Gateway share.
import { type Command, InvalidArgumentError } from "commander";
import type { Address } from "../base/address.js";
import type { Config } from "../config/config.js";
import { WAYBILL_SERVICE } from "../config/sections/registration.js";
import { isKubernetesName } from "../contract/names.js";
import { installationAt } from "../wiring/kubernetes/installation.js";
import type { Installation } from "../wiring/kubernetes/resource.js";
import { repeatable } from "./options.js";

export interface KubernetesOptions {
  readonly gateway: string;
  readonly namespace: string;
  readonly hostname?: readonly string[] | undefined;
  readonly shareHostname?: boolean;
  readonly gatewayListener?: readonly string[];
  readonly waybill?: readonly Address[];
}

function parseName(text: string): string {
  if (isKubernetesName(text)) return text;
  throw new InvalidArgumentError("Write up to 63 lower-case letters, digits and inner hyphens.");
}

export function withKubernetesOptions(command: Command): Command {
  return command
    .option("--gateway <name>", "on Kubernetes, the Gateway's name", parseName, "agents")
    .option("--namespace <name>", "on Kubernetes, the Gateway's namespace", parseName, "default")
    .option("--share-hostname", "on Kubernetes, let routes that name no host go on serving each --hostname")
    .option(
      "--gateway-listener <name>",
      "on Envoy Gateway, the first listener on a port of the Gateway; repeat for each port",
      repeatable(parseName),
    );
}

export function installationOf(config: Config, options: KubernetesOptions): Installation {
  const placement = {
    gateway: options.gateway,
    namespace: options.namespace,
    hostnames: options.hostname ?? [],
    sharesHostnames: options.shareHostname ?? false,
    listeners: options.gatewayListener ?? [],
  };
  return installationAt(config, placement, options.waybill ?? [WAYBILL_SERVICE]);
}
