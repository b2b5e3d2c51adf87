/** Work that pauses now and then, so that its caller can serve others in between. */
export type Sliced<Result> = Generator<void, Result, void>;

// biome-ignore lint/correctness/useYield: work with no pause
export function* atOnce<Result>(result: Result): Sliced<Result> {
  return result;
}

export function finish<Result>(work: Sliced<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Like `finish`, and lets other work run at each pause. */
export async function finishInTurns<Result>(work: Sliced<Result>): Promise<Result> {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    await new Promise(setImmediate);
  }
}
