// Takes calls through chosen steps of the gate, with a real SQLite store and no Envoy.
// From dist/, because SQLite's worker thread needs a built file.
import { pino } from "pino";
import { Registry } from "prom-client";
import { afterAll } from "vitest";
import { entries } from "../../dist/audit/trail.js";
import { TrailWriter } from "../../dist/audit/writer.js";
import { parseConfig } from "../../dist/config/load.js";
import { BodyBudget } from "../../dist/extproc/body-budget.js";
import { gateCallOf } from "../../dist/gate/call.js";
import { GateMonitor } from "../../dist/gate/monitor.js";
import { Relay } from "../../dist/gate/reply/relay.js";
import { StepRunner } from "../../dist/gate/step-runner.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { judge } from "../support/judge.js";

export const ISSUER = "https://id.example";

export async function gateWith(settings, Reader) {
  const config = parseConfig(JSON.stringify({ ...settings, store: scratchPath("waybill.db") }), "test.yaml");
  const fail = (error) => Promise.reject(error);
  const store = await openStore(config.store, fail);
  afterAll(() => store.close());
  const registry = new Registry();
  const services = {
    store,
    monitor: new GateMonitor(registry, pino({ level: "silent" }), []),
    budget: new BodyBudget(() => config.maxHeldBytes),
    trail: new TrailWriter(store, registry, fail),
    attempt: (write) => write,
  };

  /** `steps` are functions of the reader. The label stage labels `request`, as it would in front of the gate. */
  async function begin(steps, who, request) {
    const { labels, notes } = judge(request, config);
    const claims = who ? { iss: ISSUER, sub: who } : {};
    const metadata = (namespace) => (namespace === "waybill" ? { ...labels, ...notes } : claims);
    const headers = new Map(Object.entries({ ":path": request.path, ":authority": "gateway", ...request.headers }));
    const call = gateCallOf(config, services, headers, { metadata });
    const reader = new Reader(call);
    const runner = new StepRunner(
      reader,
      steps.map((step) => step(reader)),
    );
    const decision = (await runner.checkHead()) ?? (await runner.admit(Buffer.from(request.body ?? "")));
    return {
      call,
      runner,
      decision,
      /** The refusal's reason, or else the kind of the decision. */
      verdict: decision.failure?.reason ?? decision.kind,
      /** Answers and ends the call. Gives what the client gets, or the reason why that is withheld. */
      async answer(text, status = 200) {
        const relay = new Relay(runner.beginReply(status), services.budget, true, () => {});
        const passing = await relay.pass(Buffer.from(text), true);
        await runner.finish();
        return passing?.failure?.reason ?? String(passing?.body ?? text);
      },
    };
  }

  /** The rows of one incident, each as its event and its outcome. */
  async function rows(incidentId) {
    const found = [];
    for await (const { event, outcome } of entries(await store.ready(), { incidentId })) found.push([event, outcome]);
    return found;
  }

  return { config, store, registry, begin, rows };
}
