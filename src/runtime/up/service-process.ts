// The process in which `waybill up` runs Waybill. Writing Envoy's files can take seconds, and must delay no label.
import { hasCode } from "../../base/errors.js";
import type { ConfigSource } from "../../config/load.js";
import { runService } from "../service.js";
import type { FromService, ToService } from "./messages.js";

let envoyPid: number | undefined;

function tell(message: FromService, then: () => void = () => {}): void {
  process.send?.(message, then);
}

async function serve(source: ConfigSource, logLevel: string): Promise<void> {
  try {
    await runService(source, logLevel, {
      ready: (addresses) => tell({ kind: "ready", addresses }),
      applied: (next) => tell({ kind: "applied", source: next }),
    });
    process.exit(0);
  } catch (error) {
    if (!hasCode(error, "bad_input")) throw error;
    tell({ kind: "failed", message: error.message }, () => process.exit(1));
  }
}

process.on("message", (message: ToService) => {
  if (message.kind === "envoy") envoyPid = message.pid;
  else void serve(message.source, message.logLevel);
});

// `waybill up` was killed, and nothing else would stop either program.
process.on("disconnect", () => {
  process.kill(process.pid, "SIGINT");
  if (envoyPid !== undefined) process.kill(envoyPid, "SIGTERM");
});
