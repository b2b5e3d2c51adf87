import { oneLine } from "./output.js";

/** By their titles. */
export type Columns<Item> = Readonly<Record<string, (item: Item) => string>>;

export function table<Item>(columns: Columns<Item>, items: readonly Item[]): string[] {
  const padded = Object.entries(columns).map(([title, cell]) => {
    const cells = [title, ...items.map((item) => oneLine(cell(item)) || "-")];
    const width = cells.reduce((most, { length }) => Math.max(most, length), 0);
    return cells.map((text) => text.padEnd(width));
  });
  const row = (index: number): string => padded.map((cells) => cells[index]).join("  ");
  return Array.from({ length: items.length + 1 }, (_, index) => row(index).trimEnd());
}
