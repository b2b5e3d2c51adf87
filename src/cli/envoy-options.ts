// The options for a plain Envoy, which `envoy-config` and `up` share.

import type { Command } from "commander";
import type { Address } from "../base/address.js";
import { PART_KEYS } from "../config/config.js";
import { hostName } from "../config/values.js";
import { DEFAULT_LISTENER } from "../contract/listener.js";
import { SYSTEM_CA_FILE } from "../wiring/envoy/clusters.js";
import { addressOption, parseAddressFlag, parseWith } from "./options.js";

const collectAddress = (text: string, earlier: Address[] = []): Address[] => [...earlier, parseAddressFlag(text)];

export function withEnvoyOptions(command: Command): Command {
  command
    .option("--with <file>", "splice in a recipe; repeat for more", (file, files: string[] = []) => [...files, file])
    .addOption(addressOption("--listener <address>", "where Envoy serves clients", DEFAULT_LISTENER))
    .addOption(addressOption("--envoy-admin <address>", "Envoy's admin interface", "127.0.0.1:9901"))
    .option(
      "--hostname <host>",
      "a name of the gateway; repeat for more. On Kubernetes, only these hosts serve the paths",
      (text, earlier: string[] = []) => [...earlier, parseWith(hostName, text)],
    )
    .option("--ca-file <file>", "the authorities for https backends", SYSTEM_CA_FILE)
    .option(
      "--waybill <address>",
      "where Envoy finds Waybill; repeat for replicas (default: the config's listen, or the Service waybill:9002)",
      collectAddress,
    );
  for (const key of PART_KEYS) {
    command.option(
      `--${key} <address>`,
      `the same for this part (default: each Waybill, at the port of ${key}.listen)`,
      collectAddress,
    );
  }
  return command;
}
