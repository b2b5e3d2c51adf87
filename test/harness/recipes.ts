import { randomUUID } from "node:crypto";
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

/** A recipe that names an issuer, for one on plain HTTP. */
function localRecipe(name: string, issuer: string, edits: Readonly<Record<string, string>>): string {
  const file = recipe(name, {
    ...edits,
    ...pointedAt("id.example", 443, issuer),
    "https://id.example": issuer,
  });
  return scratchFile(`${name}.yaml`, readFileSync(file, "utf8").replace(/ +# Remove this if.*/s, ""));
}

export function jwtRecipe(issuer: string, gateway: string, edits: Readonly<Record<string, string>> = {}): string {
  return localRecipe("jwt", issuer, { ...edits, "https://agents.example": gateway });
}

/** `audience` is `approvals.audience`. As a resource indicator, it must be a URI. */
export function signInRecipe(
  issuer: { readonly url: string; readonly secret: string },
  gateway: string,
  audience = `${gateway}/approvals`,
  edits: Readonly<Record<string, string>> = {},
): string {
  return localRecipe("approver-sign-in", issuer.url, {
    ...edits,
    '["https://agents.example/approvals"]': JSON.stringify([audience]),
    "https://approvals.example": gateway,
    "environment_variable: APPROVER_CLIENT_SECRET": `inline_string: "${issuer.secret}"`,
    "environment_variable: APPROVER_COOKIE_SECRET": `inline_string: "${randomUUID()}"`,
  });
}
