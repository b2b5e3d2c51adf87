// Seeded choices, for generators in which each choice depends on those before it.
import { createHash } from "node:crypto";

const SEED = process.env.SEED ?? "20261225";

/** The same `name` and `SEED` give the same choices. */
export function diceFor(name: string) {
  let rolls = 0;
  const fraction = () => createHash("sha256").update(`${SEED} ${name} ${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  const chance = (share: number) => fraction() < share;
  const pick = <Item>(items: readonly Item[]): Item => items[between(0, items.length - 1)];

  /** From `least` to `most` of the items, if there are so many, in any order. */
  function some<Item>(items: readonly Item[], least: number, most: number): Item[] {
    const left = [...items];
    const length = Math.min(between(least, most), items.length);
    return Array.from({ length }, () => left.splice(between(0, left.length - 1), 1)[0]);
  }

  return { between, chance, pick, some };
}

export type Dice = ReturnType<typeof diceFor>;
