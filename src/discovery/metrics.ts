import { Gauge, type Registry } from "prom-client";
import type { AgentStatus } from "./status.js";

interface AgentGauge {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly string[];
  /** The values of `labels` for each series of an agent. */
  readonly series: (agent: AgentStatus) => string[][];
  readonly value?: (agent: AgentStatus) => number;
}

const GAUGES: readonly AgentGauge[] = [
  {
    name: "waybill_discovery_agent_info",
    help: "1 for each agent, with its state and the versions and bindings that its card offers.",
    labels: ["state", "versions", "bindings"],
    series: ({ state, versions, bindings }) => [[state, versions.join(), bindings.join()]],
  },
  {
    name: "waybill_discovery_card_age_seconds",
    help: "Time since the agent last sent or confirmed the card that is served.",
    labels: [],
    series: ({ cardAgeSeconds }) => (cardAgeSeconds === null ? [] : [[]]),
    value: ({ cardAgeSeconds }) => Number(cardAgeSeconds),
  },
  {
    name: "waybill_discovery_agent_error",
    help: "1 for each agent whose last refresh failed, with the cause.",
    labels: ["cause"],
    series: ({ error }) => (error ? [[error.cause]] : []),
  },
];

export function addAgentGauges(registry: Registry, agents: () => readonly AgentStatus[]): void {
  for (const { name, help, labels, series, value } of GAUGES) {
    const collect = (): void => {
      gauge.reset();
      for (const agent of agents()) {
        for (const values of series(agent)) gauge.labels(agent.name, ...values).set(value?.(agent) ?? 1);
      }
    };
    const gauge = new Gauge({ name, help, labelNames: ["agent", ...labels], registers: [registry], collect });
  }
}
