// Takes JSON apart and puts it together as text. Parsing it would round a number such as 9007199254740993.
import { setImmediate } from "node:timers/promises";
import { byteAt, isCloser, skipSpace } from "./bytes.js";
import { Stepper } from "./stepper.js";

const utf8 = new TextDecoder();

/** Far above a request's limit, because a reply can quote a request a few levels down. */
export const DEPTH_LIMIT = 100_000;
const BYTES_PER_TURN = 256 * 1024;

/** The pattern of one string in valid JSON, with its quotes. */
export const JSON_STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const STRING_OR_SPACE = new RegExp(String.raw`(${JSON_STRING})|\s+`, "g");

/** The value without the white space around it, or undefined if `bytes` are not valid JSON. */
export async function validJson(bytes: Uint8Array): Promise<string | undefined> {
  const stepper = new Stepper(bytes, DEPTH_LIMIT);
  const start = skipSpace(bytes, 0);
  stepper.offset = start;
  stepper.begin(0);
  let progress = stepper.advance(start + BYTES_PER_TURN);
  while (progress === "paused") {
    await setImmediate();
    progress = stepper.advance(stepper.offset + BYTES_PER_TURN);
  }
  const isValid = progress === "done" && skipSpace(bytes, stepper.offset) === bytes.length;
  return isValid ? utf8.decode(bytes.subarray(start, stepper.offset)) : undefined;
}

/** Valid JSON without the white space between its tokens. */
export function compact(json: string): string {
  return json.replace(STRING_OR_SPACE, "$1");
}

/** The keys and values directly inside a valid array or object, in order, each as it was written. */
function valuesIn(json: string, limit = Infinity): string[] {
  const bytes = Buffer.from(json);
  const stepper = new Stepper(bytes, DEPTH_LIMIT);
  const values: string[] = [];
  // Each value follows one byte of punctuation: the opening bracket, a comma or a colon.
  let punctuation = 0;
  while (values.length < limit && !isCloser(byteAt(bytes, punctuation))) {
    const start = skipSpace(bytes, punctuation + 1);
    if (isCloser(byteAt(bytes, start))) break;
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

/** The first `limit` members of a valid JSON object, with their decoded keys, repeated ones too. */
export function entriesOf(json: string, limit = Infinity): [key: string, json: string][] {
  const values = json.startsWith("{") ? valuesIn(json, 2 * limit) : [];
  const entries: [string, string][] = [];
  for (let index = 0; index < values.length; index += 2) {
    entries.push([JSON.parse(String(values[index])), String(values[index + 1])]);
  }
  return entries;
}

/** The members of a valid JSON object, by their decoded keys. Of a repeated key the last value counts. */
export function membersOf(json: string): Map<string, string> {
  return new Map(entriesOf(json));
}

export function arrayText(items: readonly string[]): string {
  return `[${items.join(",")}]`;
}

/** Each value is JSON text. A member whose value is undefined is left out. */
export function objectText(members: Iterable<readonly [key: string, json: string | undefined]>): string {
  const present = [...members].filter(([, json]) => json !== undefined);
  return `{${present.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;
}

/** The object with `json` at `path`. Whatever on the way is missing, or is no object, becomes one. */
export function withMember(object: string, [name, ...rest]: readonly string[], json: string): string {
  if (name === undefined) return json;
  const members = membersOf(object);
  return objectText(members.set(name, withMember(members.get(name) ?? "", rest, json)));
}
