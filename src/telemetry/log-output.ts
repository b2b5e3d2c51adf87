import type { Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { DestinationStream } from "pino";
import type { Registry } from "prom-client";
import { Tally } from "./tally.js";

const MAX_WAITING_BYTES = 1024 * 1024;
const FLUSH_MS = 2000;

/** Where log lines go. An output that is full, blocked or closed costs lines, and never holds up a request. */
export class LogOutput implements DestinationStream {
  private readonly dropped: Tally;

  constructor(
    private readonly stream: Writable,
    registry: Registry,
  ) {
    const help = "Log lines that standard output did not take.";
    this.dropped = new Tally(registry, "waybill_log_lines_dropped_total", help, []);
    // Each failed write is counted by its own callback.
    stream.on("error", () => {});
  }

  write(line: string): void {
    if (this.stream.writableLength >= MAX_WAITING_BYTES) this.dropped.add([]);
    else this.stream.write(Buffer.from(line), this.afterWrite);
  }

  /** Waits a short while for the lines that are still on their way. */
  async flush(): Promise<void> {
    await Promise.race([new Promise((resolve) => this.stream.write("", resolve)), setTimeout(FLUSH_MS)]);
  }

  private readonly afterWrite = (error: Error | null | undefined): void => {
    if (error) this.dropped.add([]);
  };
}

/** Standard output, for a service that must outlive its reader. */
export function unblockedStdout(): Writable {
  const stdout: NodeJS.WriteStream & { _handle?: { setBlocking(on: boolean): void } } = process.stdout;
  // Node queues what a pipe does not take, but waits for a terminal, which Ctrl-S can pause.
  if (stdout.isTTY) stdout._handle?.setBlocking(false);
  // Other commands exit when their reader leaves. This removes the listener that does so.
  return stdout.removeAllListeners("error");
}
