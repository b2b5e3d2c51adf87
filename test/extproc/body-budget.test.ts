import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BodyBudget } from "../../src/extproc/body-budget.js";

const MIB = 1024 * 1024;

/** A budget of 1 MiB that one reply has overdrawn. */
async function overdrawn() {
  const budget = new BodyBudget(() => MIB);
  const first = { bytes: 0 };
  await budget.waitFor(first, 2 * MIB);
  return { budget, first };
}

test("replies get room in the order in which they asked, and before any request", async () => {
  const { budget, first } = await overdrawn();
  const shares = [{ bytes: 0 }, { bytes: 0 }];
  const waits = shares.map((share) => budget.waitFor(share, 2 * MIB));
  budget.release(first);
  expect([await waits[0], shares, budget.take(100_000)]).toEqual([true, [{ bytes: 2 * MIB }, { bytes: 0 }], undefined]);
  budget.release(shares[0]);
  expect([await waits[1], budget.held, budget.delayMs]).toEqual([true, 2 * MIB, 0]);
});

test("a small message never waits", async () => {
  const { budget } = await overdrawn();
  expect([await budget.waitFor({ bytes: 0 }, 1000), budget.held]).toEqual([true, 2 * MIB]);
});

test("a reply that has given up, or whose call has ended, gets no room later", async () => {
  const { budget, first } = await overdrawn();
  const ended = { bytes: 0 };
  const waits = [budget.waitFor({ bytes: 0 }, MIB, 1), budget.waitFor(ended, MIB)];
  budget.release(ended);
  expect(await Promise.all(waits)).toEqual([false, false]);
  budget.release(first);
  expect(budget.held).toBe(0);
});

test("replies that grow by turns all end, and pass the limit by at most one of them", async () => {
  const chunks = fc.array(fc.integer({ min: 1, max: MIB }), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(fc.array(chunks, { minLength: 1, maxLength: 8 }), async (replies) => {
    const budget = new BodyBudget(() => MIB);
    let peak = 0;
    async function receive(sizes) {
      const share = { bytes: 0 };
      let size = 0;
      for (const chunk of sizes) {
        size += chunk;
        await budget.waitFor(share, size);
        peak = Math.max(peak, budget.held);
        await setImmediate();
      }
      budget.release(share);
      return size;
    }
    const sizes = await Promise.all(replies.map(receive));
    expect(peak).toBeLessThanOrEqual(MIB + Math.max(...sizes));
    expect(budget.held).toBe(0);
  });
  await fc.assert(property, { numRuns: 300 });
});
