// Takes calls through chosen steps of the gate, with a real SQLite store and no Envoy.
// From dist/, because SQLite's worker thread needs a built file.
import { Registry } from "prom-client";
import { afterAll } from "vitest";
import { entries } from "../../dist/audit/trail.js";
import { parseConfig } from "../../dist/config/load.js";
import { gateCallOf } from "../../dist/gate/call.js";
import { Relay } from "../../dist/gate/reply/relay.js";
import { StepRunner } from "../../dist/gate/step-runner.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { fail, servicesFor } from "../support/gate-services.js";
import { judge } from "../support/judge.js";
import { GATEWAY } from "../support/tokens.js";

export const ISSUER = "https://id.example";

/** What passes, followed by the reason if the rest is withheld. */
async function relayed(relay, bytes, chunkBytes) {
  const passed = [];
  for (let start = 0; start === 0 || start < bytes.length; start += chunkBytes) {
    const chunk = bytes.subarray(start, start + chunkBytes);
    const passing = await relay.pass(chunk, start + chunkBytes >= bytes.length);
    if (passing?.failure) return Buffer.concat(passed) + passing.failure.reason;
    passed.push(passing?.body ?? chunk);
  }
  return String(Buffer.concat(passed));
}

export async function gateWith(settings, Reader) {
  const config = parseConfig(JSON.stringify({ ...settings, store: scratchPath("waybill.db") }), "test.yaml");
  const store = await openStore(config.store, fail);
  afterAll(() => store.close());
  const registry = new Registry();
  const services = servicesFor(config, store, { registry });

  /**
   * `steps` are functions of the reader, or else `stepsFor` of a protocol. `who` is a subject, or claims. The label
   * stage labels `request`, as it would in front of the gate.
   */
  async function begin(steps, who, request) {
    const { labels, notes } = judge(request, config);
    const claims = who
      ? {
          iss: ISSUER,
          aud: GATEWAY + request.path.split(/[/?]/, 3).join("/"),
          ...(typeof who === "string" ? { sub: who } : who),
        }
      : {};
    const metadata = (namespace) => (namespace === "waybill" ? { ...labels, ...notes } : claims);
    const headers = new Map(Object.entries({ ":path": request.path, ":authority": "gateway", ...request.headers }));
    const open = services.openCalls.open();
    const call = gateCallOf(config, services, headers, { metadata }, open.signal);
    const reader = new Reader(call);
    const runner = Array.isArray(steps)
      ? new StepRunner(
          reader,
          steps.map((step) => step(reader)),
        )
      : steps(call);
    const decision = (await runner.checkHead()) ?? (await runner.admit(Buffer.from(request.body ?? "")));
    return {
      call,
      runner,
      decision,
      /** The refusal's reason, or else the kind of the decision. */
      verdict: decision.failure?.reason ?? decision.kind,
      /** Answers and ends the call. Gives what the client gets, or the reason why that is withheld. */
      async answer(text, status = 200, chunkBytes = Infinity) {
        const relay = new Relay(runner.beginReply(status), services.budget, true, () => {});
        const received = await relayed(relay, Buffer.from(text), chunkBytes);
        open.close();
        await runner.finish();
        return received;
      },
    };
  }

  /** The rows of one incident, each as its event and its outcome. */
  async function rows(incidentId) {
    const found = [];
    for await (const { event, outcome } of entries(await store.ready(), { incidentId })) found.push([event, outcome]);
    return found;
  }

  return { config, store, services, registry, begin, rows };
}
