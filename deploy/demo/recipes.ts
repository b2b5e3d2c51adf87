import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFile } from "./processes.js";

/** Copies a shipped recipe and edits it, as a policy author would. Each text to replace must be there. */
export function recipe(name: string, edits: Readonly<Record<string, string>> = {}): string {
  let text = readFileSync(join(ROOT, "envoy/recipes", `${name}.yaml`), "utf8");
  for (const [from, to] of Object.entries(edits)) {
    if (!text.includes(from)) throw new Error(`${name}.yaml no longer holds "${from}"`);
    text = text.replaceAll(from, to);
  }
  return scratchFile(`${name}.yaml`, text);
}

/** The edit that points a recipe's cluster at a local server. */
export function pointedAt(host: string, port: number, url: string): Record<string, string> {
  return { [`address: ${host}, port_value: ${port}`]: `address: 127.0.0.1, port_value: ${new URL(url).port}` };
}

/** jwt.yaml for an issuer on plain HTTP, and a gateway at `gateway`. */
export function jwtRecipe(issuer: string, gateway: string, edits: Readonly<Record<string, string>> = {}): string {
  const file = recipe("jwt", {
    ...edits,
    ...pointedAt("id.example", 443, issuer),
    "https://id.example": issuer,
    "https://agents.example": gateway,
  });
  return scratchFile("jwt.yaml", readFileSync(file, "utf8").replace(/ +# Remove this if.*/s, ""));
}
