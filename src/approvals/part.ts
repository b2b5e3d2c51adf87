// Approvals as a part of `waybill serve`.
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { incidentIdIn, traceIdIn } from "../audit/context.js";
import { messageOf } from "../base/errors.js";
import { listenHttp } from "../base/listen-http.js";
import type { ApprovalsConfig } from "../config/config.js";
import type { LiveConfig } from "../runtime/live-config.js";
import { StoreError } from "../store/engine.js";
import { sharedStore } from "../store/store.js";
import { Throttle } from "../telemetry/log.js";
import { Tally } from "../telemetry/tally.js";
import { approvalsApp } from "./app.js";
import { ApprovalError } from "./approval.js";
import { issuerKeys, viewerOf } from "./identity.js";
import { Ledger } from "./ledger.js";
import { permitKey } from "./permit.js";

const STORE_DOWN = new ApprovalError(503, "store_unavailable", "The store is down. Try again, then check the status.");
const FAULT = new ApprovalError(503, "fault", "Waybill failed. Its log says why.");

function explainer(registry: Registry, log: Logger): (error: unknown) => ApprovalError {
  const refusals = new Tally(registry, "waybill_approvals_refusals_total", "Requests that approvals turned down.", [
    "reason",
  ]);
  const lines = new Throttle(1);
  return (error) => {
    const known = error instanceof ApprovalError ? error : error instanceof StoreError ? STORE_DOWN : FAULT;
    refusals.add([known.reason]);
    if (known.status === 503 && lines.admit() !== undefined) log.error({ err: error }, known.reason);
    return known;
  };
}

export async function start(live: LiveConfig, registry: Registry, log: Logger) {
  const settings = (): ApprovalsConfig => live.current.approvals as ApprovalsConfig;
  const explain = explainer(registry, log);
  const store = await sharedStore(live, live.current.store, explain);
  let keySource = settings().jwks;
  let keys = issuerKeys(settings());

  const app = approvalsApp({
    explain,
    permitKeys: async () => [await permitKey(settings())].flatMap((key) => key?.publicJwk ?? []),
    async ledgerFor(headers) {
      const config = live.current;
      const header = (name: string): string | undefined => headers.get(name) ?? undefined;
      const viewer = await viewerOf(header("authorization"), keys, settings(), config.gate?.tenantClaim);
      return new Ledger(store, config, viewer, {
        traceId: traceIdIn(header("traceparent")),
        incidentId: incidentIdIn(header("baggage")),
      });
    },
  });
  return {
    ...(await listenHttp(app.fetch, "approvals.listen", settings().listen)),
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
    drain(): void {},
  };
}
