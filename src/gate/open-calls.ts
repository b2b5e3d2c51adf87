// The register of the calls that are in the gate at this moment.
import { setImmediate } from "node:timers/promises";
import type { Registry } from "prom-client";
import type { Config } from "../config/config.js";
import { addGauge } from "../telemetry/gauge.js";

/** With no reason, each abort would build an error and its stack. */
const OVER = "over";
/** Events and new calls are served in between. */
const JUDGED_PER_TURN = 200;

type Judge = (config: Config) => void;

export interface OpenCall {
  readonly signal: AbortSignal;
  /** Takes the call out of the register, and aborts its signal. */
  close(): void;
}

export class OpenCalls {
  /** When this replica last learnt of a change, by `performance.now()`. */
  changedAt = -Infinity;
  /** V8 keeps the removed entries of a busy Set until its next full collection, so `close` also empties them. */
  private readonly calls = new Set<{ judge: Judge | undefined }>();
  private isJudging = false;
  private isDue = false;

  /** `config` gives the config in force. */
  constructor(
    registry: Registry,
    private readonly config: () => Config,
  ) {
    addGauge(registry, "waybill_gate_open_calls", "Requests and streams in the gate.", () => this.calls.size);
  }

  /** `judge` is called after each change, with the config in force. */
  open(judge?: Judge): OpenCall {
    const controller = new AbortController();
    const entry = { judge };
    this.calls.add(entry);
    return {
      signal: controller.signal,
      close: () => {
        this.calls.delete(entry);
        entry.judge = undefined;
        controller.abort(OVER);
      },
    };
  }

  /** Has each call judged under the config and the blocks in force, and cut if it is refused. */
  judgeAgain(): void {
    this.changedAt = performance.now();
    this.isDue = true;
    if (!this.isJudging) void this.judgeInTurns();
  }

  /** All the changes that come during one round share the next. */
  private async judgeInTurns(): Promise<void> {
    this.isJudging = true;
    while (this.isDue) {
      this.isDue = false;
      for (const [index, { judge }] of [...this.calls].entries()) {
        judge?.(this.config());
        if ((index + 1) % JUDGED_PER_TURN === 0) await setImmediate();
      }
    }
    this.isJudging = false;
  }
}

export function repeatWhileOpen(signal: AbortSignal, everyMs: number, task: () => unknown): void {
  if (signal.aborted) return;
  const timer = setInterval(task, everyMs);
  signal.addEventListener("abort", () => clearInterval(timer));
}
