import type { Command } from "commander";
import type { ServeOptions } from "../runtime/service.js";
import { parseAddressFlag, setting, withConfigOptions } from "./options.js";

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
      const { runService } = await import("../runtime/service.js");
      await runService(options);
    });
}
