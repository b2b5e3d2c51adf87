// The `auth` key.
import { resolve } from "node:path";
import type * as z from "zod";
import { freeText, isPath } from "../free-text.js";
import type { AuthConfig } from "../policy.js";
import { choice, section } from "../values.js";

const HTTP_URL = /^https?:/i;

export const issuerSetting = freeText("the iss claim of your issuer's tokens, such as https://id.example");

export const jwksSetting = freeText("a URL or the path of a JWK Set").refine(
  (value) => (HTTP_URL.test(value) ? URL.canParse(value) : isPath(value)),
  "write a whole URL, or the path of a file",
);

export function resolveJwks(jwks: string, folder: string): URL | string {
  return HTTP_URL.test(jwks) ? new URL(jwks) : resolve(folder, jwks);
}

export const authSection = section({
  issuer: issuerSetting.describe("The `iss` claim that tokens must have."),
  jwks: jwksSetting.describe("The issuer's public keys: a URL or a file."),
  audience: freeText("an audience, such as https://agents.example")
    .optional()
    .describe("One audience for the whole gateway, in place of each name's public URL."),
  mode: choice("enforce", "observe")
    .optional()
    .describe(
      "With `observe`, calls need a token, but `access` only logs what it would deny. The default is `enforce`.",
    ),
});

export function resolveAuth(settings: z.output<typeof authSection>, folder: string): AuthConfig {
  return {
    issuer: settings.issuer,
    jwks: resolveJwks(settings.jwks, folder),
    audience: settings.audience,
    observe: settings.mode === "observe",
  };
}
