import { expect } from "vitest";
import { waybill } from "./cli.js";

/** The commands, for the gates that run with this config. Each returns once they have taken its change. */
export function blocksOf(configFile: string) {
  const run = (...args: string[]) => waybill([...args, "--config", configFile]);
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await run(...args, "--json");
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  return {
    run,
    json,
    /** Runs `check` under one block. */
    async during(flags: string[], check: (id: string) => Promise<unknown>) {
      const { id } = await json("block", ...flags);
      await check(id).finally(() => json("unblock", id));
    },
  };
}
