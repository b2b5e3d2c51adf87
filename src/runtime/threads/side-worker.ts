// The far end of side-thread.ts.
import { parentPort } from "node:worker_threads";
import { connectThread } from "../../base/threads.js";
import { newJudge } from "../reload/judge.js";
import { lockAsBytes } from "./lock-bytes.js";

const calls = { ...newJudge(), lockAsBytes };

export type SideCalls = typeof calls;

connectThread<object, SideCalls>(parentPort, calls);
