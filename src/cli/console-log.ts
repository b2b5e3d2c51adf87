// The log of a command that keeps running: JSON lines for a program, and short lines for a person at a terminal.
import type { DestinationStream, Logger } from "pino";
import { Registry } from "prom-client";
import { createLog } from "../telemetry/log.js";
import { LogOutput, unblockedStdout } from "../telemetry/log-output.js";
import { readableLine } from "./readable-line.js";

export interface ConsoleLog {
  readonly log: Logger;
  /** Takes the JSON lines of other programs. */
  readonly output: DestinationStream;
  flush(): Promise<void>;
}

export function consoleLog(level: string): ConsoleLog {
  const stdout = new LogOutput(unblockedStdout(), new Registry());
  const output = process.stdout.isTTY ? { write: (line: string) => stdout.write(`${readableLine(line)}\n`) } : stdout;
  return { log: createLog(level, output), output, flush: () => stdout.flush() };
}
