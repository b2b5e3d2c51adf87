// The keys of the gate, approvals and their store.
import { resolve } from "node:path";
import * as z from "zod";
import type { Address } from "../base/address.js";
import { freeText, hasPlaceholder, isPath } from "./free-text.js";
import { resolveSecret, type Secret, secret } from "./secret.js";
import type { storeSetting } from "./store-setting.js";
import { address, choice, duration, flag, httpUrl, section } from "./values.js";

export type Ownership = "enforce" | "observe" | "off";

export type StoreConfig =
  | { readonly kind: "none" }
  | { readonly kind: "sqlite"; readonly file: string }
  | { readonly kind: "postgres"; readonly url: string | Secret };

export interface GateConfig {
  readonly listen: Address;
  readonly meshTls: boolean;
  readonly tenantClaim: string | undefined;
  readonly idleMs: number;
  readonly resumeMs: number;
  readonly audit: boolean;
}

export interface ApprovalsConfig {
  readonly listen: Address;
  readonly issuer: string;
  readonly audience: string;
  /** A URL, or the path of a file. */
  readonly jwks: URL | string;
  readonly rolesClaim: readonly string[];
  readonly publicUrl: URL | undefined;
  readonly pendingMs: number;
  readonly maxPending: number;
  readonly signingKey: Secret | undefined;
}

export interface ApprovalRule {
  readonly role: string;
  readonly ttlMs: number;
  readonly forwardId: boolean;
}

export interface ToolRule {
  readonly approval: ApprovalRule | undefined;
  /** The argument and result fields that the audit trail holds. */
  readonly audit: readonly string[];
}

const lifetime = duration.refine((ms) => ms >= 1000, "write a time of at least 1s");
/** `$ref` and `$filter` are real names of fields. */
const fieldName = freeText("a field name", (text) => hasPlaceholder(text.replace(/^\$(?=[a-z])/, "")));

export const gateSection = section({
  listen: address.prefault("127.0.0.1:9004").describe("Where Envoy's second ext_proc filter connects."),
  meshTls: flag.default(false).describe("A mesh authenticates whoever connects, so tls.clientCa is not needed."),
  tenantClaim: freeText("the name of a claim, such as org_id")
    .optional()
    .describe("Callers with the same value of it share their tasks."),
  expireAfter: lifetime.prefault("30d").describe("How long a task that nobody uses stays its owner's."),
  resumeWithin: lifetime.prefault("60s").describe("How long an MCP call whose stream has closed waits to be resumed."),
  audit: flag.optional().describe("Whether to keep the audit trail. Approvals turn it on."),
});

export const agentGateKeys = {
  ownership: choice("enforce", "observe", "off").optional().describe("Whether the gate keeps a task to its owner."),
  clientContexts: flag.optional().describe("false: a caller may use only context ids that the agent gave it."),
};

export const approvalsSection = section({
  listen: address.prefault("127.0.0.1:9005").describe("Serves the API, the MCP server and the approver's page."),
  issuer: freeText("the iss claim of your issuer's tokens, such as https://id.example").describe(
    "The one issuer whose tokens count.",
  ),
  audience: freeText("an audience, such as waybill-approvals").describe("The audience of tokens for approvals."),
  jwks: freeText("a URL or the path of a JWK Set")
    .refine(
      (value) => (/^https?:/i.test(value) ? URL.canParse(value) : isPath(value)),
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

export const toolSection = section({
  access: choice("read", "write").default("write"),
  approval: section({
    role: freeText("the role that an approver needs, such as deploy-approver"),
    ttl: lifetime.prefault("10m").describe("How long an approval can be used, from when it is given."),
  })
    .optional()
    .describe("Each call needs a person's approval."),
  forwardId: flag.default(false).describe("Leave approvalId in the arguments that the server gets."),
  audit: z.array(fieldName, "write a list of field names").default([]).describe("Fields for the audit trail."),
}).refine(
  ({ access, approval }) => !(approval && access === "read"),
  "a tool that needs approval is write; remove access",
);

export function resolveStore(setting: z.output<typeof storeSetting>, folder: string): StoreConfig {
  if (typeof setting !== "string") return { kind: "postgres", url: resolveSecret(setting, folder) };
  if (setting === "none") return { kind: "none" };
  return setting.includes("://")
    ? { kind: "postgres", url: setting }
    : { kind: "sqlite", file: resolve(folder, setting) };
}

export function resolveGate(settings: z.output<typeof gateSection>, hasApprovals: boolean): GateConfig {
  const { listen, meshTls, tenantClaim, expireAfter, resumeWithin, audit = hasApprovals } = settings;
  return { listen, meshTls, tenantClaim, idleMs: expireAfter, resumeMs: resumeWithin, audit };
}

export function resolveApprovals(settings: z.output<typeof approvalsSection>, folder: string): ApprovalsConfig {
  const { jwks, rolesClaim, publicUrl, pendingFor, signingKey, ...same } = settings;
  return {
    ...same,
    jwks: /^https?:/i.test(jwks) ? new URL(jwks) : resolve(folder, jwks),
    rolesClaim: typeof rolesClaim === "string" ? rolesClaim.split(".") : rolesClaim,
    publicUrl,
    pendingMs: pendingFor,
    signingKey: signingKey && resolveSecret(signingKey, folder),
  };
}

export function resolveTool({ approval, forwardId, audit }: z.output<typeof toolSection>): ToolRule {
  const rule = approval && { role: approval.role, ttlMs: approval.ttl, forwardId };
  return { approval: rule, audit };
}
