import type { Command } from "commander";
import { parseAddressFlag, setting, withConfigOptions } from "./options.js";
import type { ServeOptions } from "./service.js";

export function addServe(program: Command): void {
  withConfigOptions(program.command("serve").description("run the label stage for Envoy"))
    .addOption(
      setting("--listen <address>", "where Envoy connects (default: 127.0.0.1:9002)").argParser(parseAddressFlag),
    )
    .addOption(setting("--admin <address>", "metrics and health (default: 127.0.0.1:9090)").argParser(parseAddressFlag))
    .addOption(
      setting("--log-level <level>", "debug logs every request")
        .choices(["debug", "info", "warn", "error", "silent"])
        .default("info"),
    )
    .action(async (options: ServeOptions) => {
      // The other commands start faster without gRPC and metrics.
      const { runService } = await import("./service.js");
      await runService(options);
    });
}
