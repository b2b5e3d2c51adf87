import { type Command, Option } from "commander";
import type { Address } from "../base/address.js";
import { type Config, isBuiltIn, PART_KEYS, type PartKey, targetsOf } from "../config/config.js";
import { loadConfig } from "../config/load.js";
import { keyOf } from "../config/problems.js";
import type { BootstrapOptions } from "../wiring/envoy/bootstrap.js";
import { installationOf, type KubernetesOptions, withKubernetesOptions } from "./kubernetes-options.js";
import { addressOption, type ConfigOptions, parseAddressFlag, withConfigOptions } from "./options.js";
import { warn } from "./output.js";

type PartOptions = Partial<Record<PartKey, readonly Address[]>>;

interface Options
  extends ConfigOptions,
    KubernetesOptions,
    PartOptions,
    Omit<BootstrapOptions, "waybill" | "with" | "parts"> {
  readonly for: keyof typeof PLATFORMS;
  readonly waybill?: readonly Address[];
  readonly with?: readonly string[];
}

const LOOPBACK: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Where a process on the same machine reaches a listener. */
function reachable(address: Address): Address {
  return "host" in address ? { ...address, host: LOOPBACK[address.host] ?? address.host } : address;
}

/** Unless its flag says otherwise, a part runs beside each replica of the label stage, on its own port. */
function replicasOf(listen: Address, options: Options): Address[] {
  const hosts = new Set(options.waybill?.flatMap((replica) => ("host" in replica ? [replica.host] : [])));
  return "host" in listen && hosts.size > 0 ? [...hosts].map((host) => ({ ...listen, host })) : [reachable(listen)];
}

function partReplicas(config: Config, options: Options): BootstrapOptions["parts"] {
  return new Map(
    PART_KEYS.flatMap((key) => (config[key] ? [[key, options[key] ?? replicasOf(config[key].listen, options)]] : [])),
  );
}

const collectAddress = (text: string, earlier: Address[] = []): Address[] => [...earlier, parseAddressFlag(text)];

/** Loaded on use, so that `serve` starts without them. */
const PLATFORMS = {
  envoy: async (config: Config, options: Options): Promise<string> =>
    (await import("../wiring/envoy/bootstrap.js")).bootstrapFor(config, {
      ...options,
      waybill: options.waybill ?? [reachable(config.listen)],
      parts: partReplicas(config, options),
      with: options.with ?? [],
    }),
  istio: async (config: Config, options: Options): Promise<string> =>
    (await import("../wiring/kubernetes/istio.js")).istioFor(config, installationOf(config, options)),
  "envoy-gateway": async (config: Config, options: Options): Promise<string> =>
    (await import("../wiring/kubernetes/envoy-gateway.js")).envoyGatewayFor(config, installationOf(config, options)),
  "rate-limit-service": async (config: Config): Promise<string> =>
    (await import("../wiring/limits/service-config.js")).rateLimitServiceConfig(config),
};

const BOOTSTRAP_FLAGS = ["--with", "--listener", "--envoy-admin", "--ca-file", ...PART_KEYS.map((key) => `--${key}`)];
const KUBERNETES_FLAGS = ["--gateway", "--gateway-listener", "--namespace"];
const ON_KUBERNETES = { foreign: BOOTSTRAP_FLAGS, fix: "use that platform's own resources, as in docs/kubernetes.md" };

const FOREIGN_FLAGS: Readonly<Record<Options["for"], { foreign: readonly string[]; fix: string }>> = {
  envoy: { foreign: KUBERNETES_FLAGS, fix: "add --for istio or --for envoy-gateway" },
  istio: ON_KUBERNETES,
  "envoy-gateway": ON_KUBERNETES,
  "rate-limit-service": {
    foreign: [...BOOTSTRAP_FLAGS, ...KUBERNETES_FLAGS, "--waybill", "--hostname"],
    fix: "remove it",
  },
};

/** A recipe that is silently left out would be a policy that is silently off. */
function refuseForeignFlags(command: Command, platform: Options["for"]): void {
  const { foreign, fix } = FOREIGN_FLAGS[platform];
  const given = command.options.find(
    (option) => foreign.includes(option.long ?? "") && command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (given) command.error(`error: ${given.long} does not go with --for ${platform}; ${fix}`);
}

function unroutedWarnings(config: Config): string[] {
  return targetsOf(config)
    .filter((target) => target.url === undefined && !isBuiltIn(config, target))
    .map((target) => `${keyOf(target).join(".")} has no url, so nothing is routed to it. Add a url to route it.`);
}

export function addEnvoyConfig(program: Command): void {
  const command = program.command("envoy-config").description("print the Envoy config that goes with a Waybill config");
  withKubernetesOptions(withConfigOptions(command))
    .addOption(
      new Option("--for <platform>", "what runs Envoy, or rate-limit-service for that service's own config")
        .choices(Object.keys(PLATFORMS))
        .default("envoy"),
    )
    .option("--with <file>", "splice in a recipe; repeat for more", (file, files: string[] = []) => [...files, file])
    .addOption(addressOption("--listener <address>", "where Envoy serves clients", "127.0.0.1:10000"))
    .addOption(addressOption("--envoy-admin <address>", "Envoy's admin interface", "127.0.0.1:9901"))
    .option(
      "--waybill <address>",
      "where Envoy finds Waybill; repeat for replicas (default: the config's listen, or the Service waybill:9002)",
      collectAddress,
    )
    .option("--ca-file <file>", "the authorities for https backends", "/etc/ssl/certs/ca-certificates.crt");
  for (const key of PART_KEYS) {
    command.option(
      `--${key} <address>`,
      `the same for this part (default: each Waybill, at the port of ${key}.listen)`,
      collectAddress,
    );
  }
  command.action(async (options: Options) => {
    refuseForeignFlags(command, options.for);
    const config = loadConfig(options.config, options);
    process.stdout.write(await PLATFORMS[options.for](config, options));
    warn(unroutedWarnings(config));
  });
}
