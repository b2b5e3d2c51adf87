// How far V8 lets a heap grow between two full collections. The setting holds for all threads.
import { setFlagsFromString } from "node:v8";

const MB = 1e6;
/** V8 counts body buffers as heap growth. At its own setting, it collects the whole heap after every 8 MB of bodies. */
const GROWTH_BYTES = 40 * MB;
const HEAP_WITHOUT_CONFIG = 20 * MB;
/** A config takes about three times as much as objects as it does packed. */
const HEAP_PER_PACKED_BYTE = 3;
/** Parsing a large config takes hundreds of megabytes for a moment. */
const PARSING_PERCENT = 15;

/** V8's own choice. */
let usualPercent = 0;
let parsingThreads = 0;

function apply(): void {
  const percent = parsingThreads > 0 ? PARSING_PERCENT : usualPercent;
  setFlagsFromString(`--heap-growing-percent=${Math.ceil(percent)}`);
}

/** Allows about the same amount of garbage beside a config of any size. */
export function fitHeapToConfig(packedBytes: number): void {
  usualPercent = (100 * GROWTH_BYTES) / (HEAP_WITHOUT_CONFIG + HEAP_PER_PACKED_BYTE * packedBytes);
  apply();
}

export async function tightenHeapUntil(parsed: Promise<unknown>): Promise<void> {
  parsingThreads++;
  apply();
  await parsed;
  parsingThreads--;
  apply();
}
