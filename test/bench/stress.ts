// What small requests wait while large ones arrive, and what a flood of large ones does to memory.
import { scratchFile } from "../harness/processes.js";
import { body, MIB, SHAPES } from "./bodies.js";
import { memoryMb, percentile, printTable, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { takeTurns } from "./turns.js";

const STATUSES = [200, 503, 504];
const FLOODS = {
  None: undefined,
  "One 16 MiB body after another": { count: 20, connections: 1 },
  "32 bodies of 16 MiB at once": { count: 128, connections: 32, allowed: STATUSES },
};
const SMALL_REQUESTS = { count: 300, connections: 4, rate: 100 };

export async function measureStress(setups) {
  const small = scratchFile("small.json", body(200));
  const large = scratchFile("large.json", body(16 * MIB, SHAPES.dense));
  const rows = [];
  for (const [title, flood] of Object.entries(FLOODS)) {
    progress(title);
    const runs = await takeTurns(setups, { warmUp: 0, turns: 3 }, (setup) =>
      Promise.all([load(setup, small, SMALL_REQUESTS), flood && load(setup, large, flood)]),
    );
    for (const [setup, turns] of runs) {
      const waits = turns.flatMap(([{ milliseconds }]) => milliseconds);
      const statuses = turns.flatMap(([, big]) => big?.statuses ?? []);
      rows.push([
        title,
        setup.name,
        ...[0.5, 0.99, 1].map((share) => round(percentile(waits, share))),
        STATUSES.map((code) => statuses.filter((each) => each === code).length).join(", "),
        round(memoryMb(setup.pid)),
      ]);
    }
  }
  printTable(["Large bodies", "Set-up", "p50 ms", "p99 ms", "Worst ms", "Large ones: 200, 503, 504", "Peak MB"], rows);
}
