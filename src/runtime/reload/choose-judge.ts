// Where a config is judged. A small one is judged at once, and a large one in a thread of its own.
import type { ConfigSource } from "../../config/load.js";
import { withSideThread } from "../threads/side-thread.js";
import { type Compiled, type Judge, newJudge } from "./judge.js";
import type { Reading } from "./watcher.js";

/** Up to these sizes, the work takes less time than a request may wait, and much less than starting a thread. */
const SMALL = { characters: 16 * 1024, resources: 16, runningBytes: 128 * 1024 };

/** For a source, with `teams` in place of its own files. */
export type JudgeFor = (source: ConfigSource, teams?: readonly Reading[]) => Promise<Judge>;

function isLarge(source: ConfigSource, teams: readonly Reading[] | undefined): boolean {
  const { text, held = [], included = [], registered = [] } = source;
  const texts = [text, ...held, ...(teams ?? included).map((each) => ("text" in each ? each.text : ""))];
  const characters = texts.reduce((sum, each) => sum + each.length, 0);
  return characters > SMALL.characters || registered.length > SMALL.resources;
}

/** For one start or reload. */
export function withJudge<Result>(
  running: Compiled | undefined,
  work: (judgeFor: JudgeFor) => Promise<Result>,
): Promise<Result> {
  const here = newJudge();
  const isRunningLarge = (running?.bytes.length ?? 0) > SMALL.runningBytes;
  return withSideThread((sideThread) =>
    work(async (source, teams) => (isRunningLarge || isLarge(source, teams) ? sideThread() : here)),
  );
}
