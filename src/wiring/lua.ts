// Data for the Lua scripts that look a name's settings up by its label.
import { NAME_LABELS } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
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

/** A Lua function that gives a request's name, such as `mcp.files`, or nil if it has no labels. */
export const NAME_OF = `local function name_of(handle)
  local labels = handle:streamInfo():dynamicMetadata():get("${METADATA_NAMESPACE}") or {}
  if labels.${NAME_LABELS.mcp} then return "mcp." .. labels.${NAME_LABELS.mcp} end
  return labels.${NAME_LABELS.a2a} and "a2a." .. labels.${NAME_LABELS.a2a}
end
`;
