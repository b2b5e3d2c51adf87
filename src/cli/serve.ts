import type { Command } from "commander";
import { readSource } from "../config/load.js";
import { configOption } from "./config-file.js";
import { type ConfigOptions, parseAddressFlag, setting, switchSetting, withLabelOptions } from "./options.js";
import { EXIT } from "./output.js";

export interface ServeOptions extends ConfigOptions {
  readonly logLevel: string;
}

export function withServeOptions(command: Command): Command {
  return command
    .addOption(
      setting("--listen <address>", "where Envoy connects (default: 127.0.0.1:9002)").argParser(parseAddressFlag),
    )
    .addOption(
      setting("--gate-listen <address>", "the same for the gate (default: 127.0.0.1:9004)").argParser(parseAddressFlag),
    )
    .addOption(setting("--admin <address>", "metrics and health (default: 127.0.0.1:9090)").argParser(parseAddressFlag))
    .addOption(
      setting("--log-level <level>", "debug logs every request")
        .choices(["debug", "info", "warn", "error", "silent"])
        .default("info"),
    );
}

export function addServe(program: Command): void {
  const command = program.command("serve").description("run the label stage for Envoy");
  command.addOption(switchSetting("--replicated", "refuse a config that replicas on other hosts could not share"));
  withServeOptions(withLabelOptions(command.addOption(configOption("none, even if ./waybill.yaml exists")))).action(
    async (options: ServeOptions) => {
      // The other commands start faster without gRPC and metrics.
      const { runService } = await import("../runtime/service.js");
      await runService(readSource(options.config, options), options.logLevel);
      // Calls that are still open end with their connection, so Envoy refuses their requests.
      process.exit(EXIT.fine);
    },
  );
}
