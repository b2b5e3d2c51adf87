// The `gate` key.
import type * as z from "zod";
import type { GateConfig } from "../config.js";
import { freeText } from "../free-text.js";
import { address, flag, keepTime, lifetime, section } from "../values.js";

export const gateSection = section({
  listen: address.prefault("127.0.0.1:9004").describe("Where Envoy's second ext_proc filter connects."),
  meshTls: flag.default(false).describe("A mesh authenticates whoever connects, so tls.clientCa is not needed."),
  tenantClaim: freeText("the name of a claim, such as org_id")
    .optional()
    .describe("Callers with the same value of it share their tasks."),
  expireAfter: lifetime.prefault("30d").describe("How long a task that nobody uses stays its owner's."),
  resumeWithin: lifetime.prefault("60s").describe("How long an MCP call whose stream has closed waits to be resumed."),
  audit: flag.optional().describe("Whether to keep the audit trail. Approvals turn it on."),
  keepAuditFor: keepTime.describe("How long the audit trail keeps a row."),
});

export function resolveGate(settings: z.output<typeof gateSection>, hasApprovals: boolean): GateConfig {
  return {
    listen: settings.listen,
    meshTls: settings.meshTls,
    tenantClaim: settings.tenantClaim,
    idleMs: settings.expireAfter,
    resumeMs: settings.resumeWithin,
    audit: settings.audit ?? hasApprovals,
    keepAuditMs: settings.keepAuditFor,
  };
}
