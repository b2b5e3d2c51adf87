// Approvals as a part of `waybill serve`.

import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { incidentIdIn, traceIdIn } from "../audit/context.js";
import { messageOf } from "../base/errors.js";
import { listenHttp } from "../base/listen-http.js";
import type { Part } from "../base/part.js";
import type { ApprovalsConfig, ConfigWith } from "../config/config.js";
import { approvalsMcpAudiences } from "../identity/approvals-audiences.js";
import { StoreError } from "../store/engine.js";
import type { Store } from "../store/store.js";
import { Throttle } from "../telemetry/log.js";
import { Tally } from "../telemetry/tally.js";
import { approvalsApp } from "./app.js";
import { ApprovalError } from "./approval.js";
import { issuerKeys, viewerOf } from "./identity.js";
import { Ledger } from "./ledger.js";
import { permitKey } from "./permit.js";

const STORE_DOWN = new ApprovalError(503, "store_unavailable", "The store is down. Try again, then check the status.");
const FAULT = new ApprovalError(503, "fault", "Waybill failed. Its log says why.");

function asApprovalError(error: unknown): ApprovalError {
  if (error instanceof ApprovalError) return error;
  return error instanceof StoreError ? STORE_DOWN : FAULT;
}

/** Counts each failure, logs those that are not the caller's doing, and says what the caller is told. */
function explainer(registry: Registry, log: Logger): (error: unknown) => ApprovalError {
  const refusals = new Tally(registry, "waybill_approvals_refusals_total", "Requests that approvals turned down.", [
    "reason",
  ]);
  const lines = new Throttle(1);
  return (error) => {
    const known = asApprovalError(error);
    refusals.add([known.reason]);
    if (known.status === 503 && lines.admit() !== undefined) log.error({ err: error }, known.reason);
    return known;
  };
}

export async function start(
  config: () => ConfigWith<"approvals">,
  registry: Registry,
  log: Logger,
  store: Store | undefined,
): Promise<Part> {
  if (!store) throw new Error("approvals were started without a store");
  const settings = (): ApprovalsConfig => config().approvals;
  let keySource = settings().jwks;
  let keys = issuerKeys(settings());

  const app = approvalsApp({
    explain: explainer(registry, log),
    async permitKeys() {
      const key = await permitKey(settings());
      return key ? [key.publicJwk] : [];
    },
    async ledgerFor(headers, surface) {
      const current = config();
      const header = (name: string): string | undefined => headers.get(name) ?? undefined;
      const { approvals, gate } = current;
      const audiences = surface === "mcp" ? approvalsMcpAudiences(current) : [approvals.audience];
      const viewer = await viewerOf(header("authorization"), audiences, keys, approvals, gate?.tenantClaim);
      return new Ledger(store, current, viewer, {
        traceId: traceIdIn(header("traceparent")),
        incidentId: incidentIdIn(header("baggage")),
      });
    },
  });
  const { address, close } = await listenHttp(app.fetch, "approvals.listen", settings().listen);
  return {
    address,
    close,
    reload(): void {
      const { jwks } = settings();
      // Fetched keys outlast a reload, since their issuer may be down just now. A file is read again.
      if (jwks instanceof URL && jwks.href === String(keySource)) return;
      try {
        keys = issuerKeys(settings());
        keySource = jwks;
      } catch (error) {
        log.error({ problem: messageOf(error) }, "the issuer's new keys are unusable, so the old ones stay");
      }
    },
  };
}
