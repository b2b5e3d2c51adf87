// How V8 collects garbage. Its settings hold for all threads.
import { setFlagsFromString } from "node:v8";

const MB = 1e6;
const HEAP_WITHOUT_CONFIG = 20 * MB;
/** A config takes about three times as much as objects as it does as bytes. */
const HEAP_PER_CONFIG_BYTE = 3;

/**
 * V8 counts body buffers as heap growth, and frees the dead ones in a cheap collection once they add up to 32 MB. A
 * heap that may not grow by more than that gets a full collection each time instead, which doubles the CPU time of a
 * body of 1 MiB.
 */
const USUAL = { growthBytes: 40 * MB, flags: [] };
/**
 * Node 24 would wait for 128 MB of buffers. Its flag, which other versions lack or do not need, makes that 16 MB, and
 * takes up to 20 MB off the peak with bodies of 1 MiB.
 */
const ON_NODE_24 = { growthBytes: 24 * MB, flags: ["--scavenger-max-new-space-capacity-mb=4"] };
const { growthBytes, flags } = process.versions.node.startsWith("24.") ? ON_NODE_24 : USUAL;

/** Allows about the same amount of garbage beside a config of any size. */
export function tuneHeap(configBytes: number): void {
  const percent = (100 * growthBytes) / (HEAP_WITHOUT_CONFIG + HEAP_PER_CONFIG_BYTE * configBytes);
  for (const flag of [...flags, `--heap-growing-percent=${Math.ceil(percent)}`]) setFlagsFromString(flag);
}
