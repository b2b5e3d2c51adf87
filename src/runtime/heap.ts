// How V8 collects garbage in `waybill serve`.
import { setFlagsFromString } from "node:v8";

export function tuneHeap(): void {
  // V8 counts body buffers as heap growth. At its own setting, it collects the whole heap after every 8 MB of bodies.
  setFlagsFromString("--heap-growing-percent=200");
}
