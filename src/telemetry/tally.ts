import { Counter, type Registry } from "prom-client";

interface Node {
  count: number;
  readonly below: Map<string, Node>;
}

const newNode = (): Node => ({ count: 0, below: new Map() });

/** A counter for the request path. prom-client checks and joins labels on every increment; this does so on a scrape. */
export class Tally {
  private readonly root = newNode();

  constructor(registry: Registry, name: string, help: string, labelNames: readonly string[]) {
    const report = (node: Node, values: string[]): void => {
      if (values.length === labelNames.length) counter.labels(...values).inc(node.count);
      for (const [value, below] of node.below) report(below, [...values, value]);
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
    for (const value of values) {
      let below = node.below.get(value);
      if (!below) {
        below = newNode();
        node.below.set(value, below);
      }
      node = below;
    }
    node.count += amount;
  }
}
