import { type DestinationStream, type Logger, pino } from "pino";
import { printableJson } from "../base/printable-json.js";

export function createLog(level: string, destination: DestinationStream): Logger {
  const formatters = { level: (name: string) => ({ level: name }) };
  const hooks = { streamWrite: printableJson };
  return pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters, hooks }, destination);
}

/** Keeps clients from filling a log. */
export class Throttle {
  private second = 0;
  private passed = 0;
  private dropped = 0;

  constructor(private readonly perSecond: number) {}

  /** How many lines were dropped since the last one, or undefined if this one is to be dropped too. */
  admit(): number | undefined {
    const second = Math.floor(Date.now() / 1000);
    this.passed = second === this.second ? this.passed + 1 : 1;
    this.second = second;
    if (this.passed > this.perSecond) {
      this.dropped++;
      return undefined;
    }
    const { dropped } = this;
    this.dropped = 0;
    return dropped;
  }
}
