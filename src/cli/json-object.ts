import { isObject } from "../envelope/parsed.js";

export type JsonObject = Readonly<Record<string, unknown>>;

/** Undefined if the text is not a JSON object. */
export function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
