// What the soak checks. A check fails on one fault, and also if it met too few cases to mean anything.
import { printTable, progress } from "../figures.js";
import { MINUTES, secondsRun } from "./clock.js";

const FAULTS_SHOWN = 5;

class Check {
  cases = 0;
  faults = 0;
  note = "";
  private readonly examples = [];

  constructor(
    readonly title,
    private readonly leastPerMinute,
  ) {}

  count() {
    this.cases++;
  }

  fault(what, details) {
    if (++this.faults > FAULTS_SHOWN) return;
    this.examples.push(`${this.title}: ${what}: ${JSON.stringify(details)}`);
    progress(`${secondsRun()} s: ${this.examples.at(-1)}`);
  }

  /** Counts a case, which is a fault unless it `isRight`. */
  judge(isRight, what, details) {
    this.count();
    if (!isRight) this.fault(what, details);
  }

  get failures() {
    const least = Math.ceil(this.leastPerMinute * MINUTES);
    const tooFew = this.cases < least ? [`${this.title}: only ${this.cases} cases, and it needs ${least}`] : [];
    return [...this.examples, ...tooFew];
  }
}

export const checks = {
  openLabels: new Check("Labels, with no rules", 500),
  refusals: new Check("Requests that cannot be labelled", 100),
  abandoned: new Check("Abandoned uploads", 5),
  guardedLabels: new Check("Labels, behind rules and the gate", 200),
  denials: new Check("Calls that every config in force denies", 100),
  revocations: new Check("Of those, calls that an earlier config allowed", 10),
  lists: new Check("Filtered lists of tools", 20),
  ownership: new Check("Calls about another caller's task, and lists of tasks", 20),
  secondRuns: new Check("Approved calls that ran, amid retries", 10),
  unapproved: new Check("Calls with no approval of their own", 50),
  rowsBefore: new Check("Audit rows due before a call or with a decision", 100),
  rowsAfter: new Check("Audit rows due after a call", 100),
  answers: new Check("Answers outside `kill -9` and pauses", 500),
  changes: new Check("Configs taken by Envoy or a replica", 15),
  disruptions: new Check("Kills, pauses and restarts", 1),
  labelHeap: new Check("Heap readings, the label stage's thread", 4),
  partsHeap: new Check("Heap readings, the parts' thread", 4),
};

/** Prints the table and each failure, and says whether all is well. */
export function report() {
  const all = Object.values(checks);
  printTable(
    ["Check", "Cases", "Faults", ""],
    all.map(({ title, cases, faults, note }) => [title, cases.toLocaleString("en"), faults, note]),
  );
  const failures = all.flatMap((check) => check.failures);
  for (const failure of failures) console.error(`FAILED ${failure}`);
  return failures.length === 0;
}
