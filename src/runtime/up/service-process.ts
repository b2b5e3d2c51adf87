// The process in which `waybill up` runs Waybill. Writing Envoy's files can take seconds, and must delay no label.
import { hasCode } from "../../base/errors.js";
import type { Compiled } from "../reload/judge.js";
import { LiveConfig } from "../reload/live-config.js";
import { runService } from "../service.js";
import type { FromService, ToService } from "./messages.js";

let envoyPid: number | undefined;

function tell(message: FromService, then: () => void = () => {}): void {
  process.send?.(message, then);
}

async function serve(first: Compiled, logLevel: string): Promise<void> {
  try {
    await runService(await LiveConfig.resume(first), logLevel, {
      ready: (addresses) => tell({ kind: "ready", addresses }),
      applied: (compiled) => tell({ kind: "applied", compiled }),
    });
    process.exit(0);
  } catch (error) {
    if (!hasCode(error, "bad_input")) throw error;
    tell({ kind: "failed", message: error.message }, () => process.exit(1));
  }
}

process.on("message", (message: ToService) => {
  if (message.kind === "envoy") envoyPid = message.pid;
  else void serve(message.compiled, message.logLevel);
});

// `waybill up` was killed, and nothing else would stop either program.
process.on("disconnect", () => {
  process.kill(process.pid, "SIGINT");
  if (envoyPid !== undefined) process.kill(envoyPid, "SIGTERM");
});
