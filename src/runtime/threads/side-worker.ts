// The far end of side-thread.ts.
import { serialize } from "node:v8";
import { parentPort } from "node:worker_threads";
import { connectThread } from "../../base/threads.js";
import { lockedServers } from "../../config/lock.js";
import { newJudge } from "../reload/judge.js";

const calls = {
  ...newJudge(),
  /** Each server on its own, so that the gate can take them in between its calls. */
  lockAsBytes: (text: string, file: string): [string, Uint8Array][] =>
    Array.from(lockedServers(text, file), ([name, server]) => [name, serialize(server)]),
};

export type SideCalls = typeof calls;

connectThread<object, SideCalls>(parentPort, calls);
