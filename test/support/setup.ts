import fc from "fast-check";
import { afterAll } from "vitest";
import { cleanUp } from "../harness/processes.js";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225) });

// Workers are ended by a signal, which skips exit handlers.
afterAll(cleanUp);
