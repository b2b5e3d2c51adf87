// The far end of side-thread.ts.
import { parentPort } from "node:worker_threads";
import { connectThread } from "../../base/threads.js";
import { readPackedLock } from "../../config/packed-lock.js";
import { Compiler } from "../reload/judge.js";

const compiler = new Compiler();

const calls = {
  includeOf: compiler.includeOf.bind(compiler),
  first: compiler.first.bind(compiler),
  judgeBase: compiler.judgeBase.bind(compiler),
  compile: compiler.compile.bind(compiler),
  readPackedLock,
};

export type SideCalls = typeof calls;

connectThread<object, SideCalls>(parentPort, calls);
