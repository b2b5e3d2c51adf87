// Every reload goes over all teams' entries, so no team's may take long.
import { compileRegex, regexProblem } from "../../base/regex.js";

/** Every replica compiles the patterns again at each change, on the label stage's thread. */
const MOST_INSTRUCTIONS = 20_000;

/** Why `value` is too much, if it is. It is parsed YAML that no schema has seen, and `subject` names it. */
export function excessOf(subject: string, value: unknown, mostBytes: number): string | undefined {
  const patterns: string[] = [];
  const json = JSON.stringify(value ?? {}, (key, each) => {
    if (key === "matches" && typeof each === "string") patterns.push(each);
    return each;
  });
  if (Buffer.byteLength(json) > mostBytes) return `${subject} is over ${mostBytes} bytes; write less`;
  let instructions = 0;
  for (const pattern of patterns) {
    instructions += regexProblem(pattern) ? 0 : compileRegex(pattern).programSize();
    if (instructions > MOST_INSTRUCTIONS) return "its matches patterns are too complex; write fewer repeats";
  }
  return undefined;
}
