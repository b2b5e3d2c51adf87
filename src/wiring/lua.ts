// Data, written as Lua.
import type { Value } from "./message.js";

/** A decimal escape stands for one byte, so no text can end its string. */
function quoted(text: string): string {
  const escaped = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\${String(byte).padStart(3, "0")}`).join("");
  return `"${text.replace(/[^\w ./:=-]/gu, escaped)}"`;
}

export function luaValue(value: Value): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object") return String(value ?? "nil");
  if (Array.isArray(value)) return `{ ${value.map(luaValue).join(", ")} }`;
  const fields = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{ ${fields.map(([key, each]) => `[${quoted(key)}] = ${luaValue(each)}`).join(", ")} }`;
}

export function luaSet(names: readonly string[]): string {
  return luaValue(Object.fromEntries(names.map((name) => [name, true])));
}
