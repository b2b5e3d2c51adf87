// The `approvals` key.
import { resolve } from "node:path";
import * as z from "zod";
import type { ApprovalsConfig } from "../config.js";
import { freeText, isPath } from "../free-text.js";
import { resolveSecret, secret } from "../secret.js";
import { address, httpUrl, lifetime, section } from "../values.js";

const HTTP_URL = /^https?:/i;

export const approvalsSection = section({
  listen: address.prefault("127.0.0.1:9005").describe("Serves the API, the MCP server and the approver's page."),
  issuer: freeText("the iss claim of your issuer's tokens, such as https://id.example").describe(
    "The one issuer whose tokens count.",
  ),
  audience: freeText("an audience, such as waybill-approvals").describe("The audience of tokens for approvals."),
  jwks: freeText("a URL or the path of a JWK Set")
    .refine(
      (value) => (HTTP_URL.test(value) ? URL.canParse(value) : isPath(value)),
      "write a whole URL, or the path of a file",
    )
    .describe("The issuer's keys: a URL or a file."),
  rolesClaim: z
    .union(
      [freeText("a claim"), z.array(freeText("a claim")).min(1)],
      "write a path such as realm_access.roles, or a list of keys",
    )
    .default("roles")
    .describe("Where a token lists its roles: keys joined by dots, or a list of keys."),
  publicUrl: httpUrl.optional().describe("The address at which approvers sign in. Links lead there."),
  pendingFor: lifetime.prefault("1h").describe("How long a request waits for a decision."),
  maxPending: z.int("write a whole number").min(1, "write 1 or more").default(20).describe("For each requester."),
  signingKey: secret.optional().describe("A private key in PEM, which signs the x-mcp-permit header."),
});

export function resolveApprovals(settings: z.output<typeof approvalsSection>, folder: string): ApprovalsConfig {
  const { jwks, rolesClaim, signingKey } = settings;
  return {
    listen: settings.listen,
    issuer: settings.issuer,
    audience: settings.audience,
    jwks: HTTP_URL.test(jwks) ? new URL(jwks) : resolve(folder, jwks),
    rolesClaim: typeof rolesClaim === "string" ? rolesClaim.split(".") : rolesClaim,
    publicUrl: settings.publicUrl,
    pendingMs: settings.pendingFor,
    maxPending: settings.maxPending,
    signingKey: signingKey && resolveSecret(signingKey, folder),
  };
}
