import { Counter, type Registry } from "prom-client";
import { Tree } from "../base/tree.js";

/** A counter for the request path. prom-client checks and joins labels on every increment; this does so on a scrape. */
export class Tally {
  private readonly root = new Tree<number>();

  constructor(registry: Registry, name: string, help: string, labelNames: readonly string[]) {
    const report = (node: Tree<number>, values: string[]): void => {
      if (values.length === labelNames.length) counter.labels(...values).inc(node.value ?? 0);
      for (const [value, below] of node.branches) report(below, [...values, String(value)]);
    };
    const collect = (): void => {
      counter.reset();
      report(this.root, []);
    };
    const counter = new Counter({ name, help, labelNames, registers: [registry], collect });
  }

  /** Each value must come from a closed set. */
  add(values: readonly string[], amount: number = 1): void {
    let node = this.root;
    for (const value of values) node = node.below(value);
    node.value = (node.value ?? 0) + amount;
  }
}
