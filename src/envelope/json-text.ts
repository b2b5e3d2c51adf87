// Takes JSON apart and puts it together as text. Parsing it would round a number such as 9007199254740993.
import { byteAt, skipSpace } from "./bytes.js";
import { Stepper } from "./stepper.js";

const utf8 = new TextDecoder();
const CLOSERS: ReadonlySet<number> = new Set([0x5d, 0x7d]);

/** The keys and values directly inside a valid array or object, in order, each as it was written. */
function valuesIn(json: string): string[] {
  const bytes = Buffer.from(json);
  const stepper = new Stepper(bytes);
  const values: string[] = [];
  // Each value follows one byte of punctuation: the opening bracket, a comma or a colon.
  let punctuation = 0;
  while (!CLOSERS.has(byteAt(bytes, punctuation))) {
    const start = skipSpace(bytes, punctuation + 1);
    if (CLOSERS.has(byteAt(bytes, start))) break;
    stepper.offset = start;
    stepper.begin(0);
    if (stepper.advance(bytes.length) !== "done") throw new SyntaxError(`not valid JSON at byte ${stepper.offset}`);
    values.push(utf8.decode(bytes.subarray(start, stepper.offset)));
    punctuation = skipSpace(bytes, stepper.offset);
  }
  return values;
}

/** The items of a valid JSON array. Any other value has none. */
export function itemsOf(json: string): string[] {
  return json.startsWith("[") ? valuesIn(json) : [];
}

/** The members of a valid JSON object, by their decoded keys. Of a repeated key the last value counts. */
export function membersOf(json: string): Map<string, string> {
  const values = json.startsWith("{") ? valuesIn(json) : [];
  const members = new Map<string, string>();
  for (let index = 0; index < values.length; index += 2) {
    members.set(JSON.parse(String(values[index])), String(values[index + 1]));
  }
  return members;
}

export function arrayText(items: readonly string[]): string {
  return `[${items.join(",")}]`;
}

/** Each value is JSON text. A member whose value is undefined is left out. */
export function objectText(members: Iterable<readonly [key: string, json: string | undefined]>): string {
  const present = [...members].filter(([, json]) => json !== undefined);
  return `{${present.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;
}
