// The `gate` key.
import * as z from "zod";
import type { Address } from "../../base/address.js";
import type { Config, GateConfig } from "../config.js";
import { freeText } from "../free-text.js";
import { resolveSecret, secret } from "../secret.js";
import { address, flag, keepTime, lifetime, section } from "../values.js";

const gateSection = section({
  listen: address
    .optional()
    .describe(
      "Where Envoy connects. The default is `127.0.0.1:9004`. An address beyond this machine needs `tls.clientCa` or `meshTls`.",
    ),
  meshTls: flag.default(false).describe("Says that a service mesh protects that port with mutual TLS."),
  tenantClaim: freeText("the name of a claim, such as org_id")
    .optional()
    .describe(
      "A claim such as `org_id`. Callers with the same value share their tasks. Changing it makes existing tasks unreachable.",
    ),
  expireAfter: lifetime.prefault("30d").describe("How long an unused session or task is remembered."),
  sealKey: secret
    .optional()
    .describe(
      "A secret: with `store: none`, it seals each session's owner into its id. The default is one for each process.",
    ),
  resumeWithin: lifetime.prefault("60s").describe("How long an MCP call whose stream has closed waits to be resumed."),
  audit: flag.optional().describe("Whether to keep the audit trail. It is on by default only with `approvals`."),
  keepAuditFor: keepTime.describe("How long the trail keeps a row. The default, `never`, deletes none."),
});

export const gateSetting = z.union([flag, gateSection], "write true, false or a mapping such as { audit: true }");

interface Neighbours {
  readonly hasAuth: boolean;
  readonly hasApprovals: boolean;
  readonly labelStage: Address;
  readonly folder: string;
  /** From a flag or a variable. */
  readonly listen: Address | undefined;
}

/** Whoever leaves the label stage's port to the system would not want a fixed one for the gate. */
function usualAddress(labelStage: Address): Address {
  return { host: "127.0.0.1", port: "port" in labelStage && labelStage.port === 0 ? 0 : 9004 };
}

/** With `auth`, Envoy hides the caller from the backend, so only the gate can keep callers apart. */
export function resolveGate(
  written: z.output<typeof gateSetting> | undefined,
  { hasAuth, hasApprovals, labelStage, folder, listen }: Neighbours,
): GateConfig | undefined {
  const setting = written ?? hasAuth;
  if (setting === false) return undefined;
  const settings = setting === true ? gateSection.parse({}) : setting;
  return {
    listen: listen ?? settings.listen ?? usualAddress(labelStage),
    meshTls: settings.meshTls,
    tenantClaim: settings.tenantClaim,
    idleMs: settings.expireAfter,
    sealKey: settings.sealKey && resolveSecret(settings.sealKey, folder),
    resumeMs: settings.resumeWithin,
    audit: settings.audit ?? hasApprovals,
    keepAuditMs: settings.keepAuditFor,
  };
}

/** What turns the gate on, for a config in which it is off. */
export function gateAdvice({ auth, isGateDue }: Pick<Config, "auth" | "isGateDue">): string {
  if (isGateDue) return "restart Waybill";
  return auth ? "remove gate: false" : "set gate: true";
}
