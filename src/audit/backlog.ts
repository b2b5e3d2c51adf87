// The rows that wait for the store, oldest first.
import type { Registry } from "prom-client";
import { addGauge } from "../telemetry/gauge.js";

const MAX_ROWS = 10_000;
const MAX_BYTES = 32 * 1024 * 1024;

export class Backlog<Item extends { readonly bytes: number }> {
  private readonly items = new Set<Item>();
  private bytes = 0;

  constructor(registry: Registry) {
    addGauge(registry, "waybill_audit_backlog_rows", "Audit rows that wait for the store.", () => this.size);
    addGauge(
      registry,
      "waybill_audit_backlog_bytes",
      "The size of those rows, with the replies that are stored with them.",
      () => this.bytes,
    );
    addGauge(
      registry,
      "waybill_audit_backlog_full",
      "1 while new audited calls are refused because too many rows wait.",
      () => Number(this.isFull),
    );
  }

  get size(): number {
    return this.items.size;
  }

  /** A full backlog still takes items. Its owner decides what to turn away. */
  get isFull(): boolean {
    return this.size >= MAX_ROWS || this.bytes >= MAX_BYTES;
  }

  add(item: Item): void {
    this.items.add(item);
    this.bytes += item.bytes;
  }

  delete(item: Item): void {
    if (this.items.delete(item)) this.bytes -= item.bytes;
  }

  [Symbol.iterator](): Iterator<Item> {
    return this.items.values();
  }
}
