// The register of the calls that are in the gate at this moment.
import { Gauge, type Registry } from "prom-client";

/** With no reason, each abort would build an error and its stack. */
const OVER = "over";

export interface OpenCall {
  readonly signal: AbortSignal;
  /** Takes the call out of the register, and aborts its signal. */
  close(): void;
  judgeAgain(): void;
}

export class OpenCalls {
  private readonly calls = new Set<OpenCall>();

  constructor(registry: Registry) {
    const gauge: Gauge = new Gauge({
      name: "waybill_gate_open_calls",
      help: "Requests and streams in the gate.",
      registers: [registry],
      collect: () => gauge.set(this.calls.size),
    });
  }

  /** Has each call judged under the config and the blocks in force, and cut if it is refused. */
  judgeAgain(): void {
    for (const call of this.calls) call.judgeAgain();
  }

  open(judgeAgain: () => void = () => {}): OpenCall {
    const controller = new AbortController();
    const call: OpenCall = {
      signal: controller.signal,
      judgeAgain,
      close: () => {
        this.calls.delete(call);
        controller.abort(OVER);
      },
    };
    this.calls.add(call);
    return call;
  }
}

export function repeatWhileOpen(signal: AbortSignal, everyMs: number, task: () => unknown): void {
  if (signal.aborted) return;
  const timer = setInterval(task, everyMs);
  signal.addEventListener("abort", () => clearInterval(timer));
}
