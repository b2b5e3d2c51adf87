// The rows that wait for the store, oldest first.
import { Gauge, type Registry } from "prom-client";

const MAX_ROWS = 10_000;
const MAX_BYTES = 32 * 1024 * 1024;

export class Backlog<Item extends { readonly bytes: number }> {
  private readonly items = new Set<Item>();
  private bytes = 0;

  constructor(registry: Registry) {
    const gauge = (name: string, help: string, read: () => number): Gauge =>
      new Gauge({
        name: `waybill_audit_backlog_${name}`,
        help,
        registers: [registry],
        collect() {
          this.set(read());
        },
      });
    gauge("rows", "Audit rows that wait for the store.", () => this.size);
    gauge("bytes", "The size of those rows, with the replies that are stored with them.", () => this.bytes);
    gauge("full", "1 while new audited calls are refused because too many rows wait.", () => Number(this.isFull));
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
