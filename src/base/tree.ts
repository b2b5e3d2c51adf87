/** Values by a list of keys. On the request path, that is much cheaper than joining the keys into one string. */
export class Tree<Value> {
  value: Value | undefined;
  readonly branches = new Map<unknown, Tree<Value>>();

  below(key: unknown): Tree<Value> {
    let branch = this.branches.get(key);
    if (!branch) {
      branch = new Tree();
      this.branches.set(key, branch);
    }
    return branch;
  }
}
