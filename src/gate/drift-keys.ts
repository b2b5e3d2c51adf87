// A mark of drift is kept under a key that holds what the lock says of the tool. A new lock therefore ends the marks
// of the tools that it changes, and no others.
import { digestOf } from "../base/digest.js";
import { formsOf, type LockedServer, toolNames } from "../config/lock.js";
import { normalForm } from "../mcp/tool-definition.js";

/** The keys of one server's tools, under one lock. */
export class DriftKeys {
  /** Stands for every tool that the lock lacks, and begins the key of each. */
  readonly anyNew: string;
  private readonly byName: ReadonlyMap<string, string>;
  private readonly locked: ReadonlySet<string>;

  constructor(server: LockedServer | undefined) {
    const names = [...toolNames(server)].sort();
    const keyOf = (name: string): string =>
      digestOf([formsOf(server, name).map(normalForm), server?.apps !== undefined]);
    this.anyNew = `new ${digestOf(names)}`;
    this.byName = new Map(names.map((name) => [name, keyOf(name)]));
    this.locked = new Set(this.byName.values());
  }

  of(tool: string): string {
    return this.byName.get(tool) ?? `${this.anyNew} ${digestOf(tool)}`;
  }

  isNew(key: string): boolean {
    return key.startsWith(this.anyNew);
  }

  /** False for a key that was made under another lock. */
  has(key: string): boolean {
    return this.locked.has(key) || this.isNew(key);
  }
}
