// Settings of the gate and approvals that would promise a protection and not give it.

import { APPROVALS_SERVER } from "../contract/names.js";
import { type Config, needsApprovals, targetsOf } from "./config.js";
import { keyOf, type Problem } from "./problems.js";
import type { Settings } from "./schema.js";

const LOOPBACK = /^(127\.[\d.]+|::1|localhost)$/;

type Rule = readonly [applies: unknown, path: readonly string[], message: string];

function rules(settings: Settings, config: Config): Rule[] {
  const { gate, approvals, store, tls } = config;
  const isExposed = gate && "host" in gate.listen && !LOOPBACK.test(gate.listen.host);
  const hasStore = gate && store.kind !== "none";
  const agents = Object.entries(settings.a2a.agents ?? {});
  const servers = targetsOf(config).filter(needsApprovals);
  return [
    [
      isExposed && !tls?.clientCa && !gate.meshTls,
      ["gate", "listen"],
      "the gate believes whoever connects; set tls with clientCa, or gate.meshTls: true if a mesh provides mutual TLS",
    ],
    [
      gate?.audit && !hasStore,
      ["store"],
      "approvals and the audit trail need a store; name a file or a postgres:// URL",
    ],
    [approvals && !gate, ["approvals"], "approvals are redeemed in the gate; add the key gate"],
    [approvals && gate?.audit === false, ["gate", "audit"], "approvals need the audit trail; remove this key"],
    [approvals && !config.mcp.enabled, ["approvals"], "approvals need MCP labels; enable mcp"],
    [
      approvals && settings.mcp.servers?.[APPROVALS_SERVER] !== undefined,
      ["mcp", "servers", APPROVALS_SERVER],
      "this server is built in; choose another name",
    ],
    ...agents.map(
      ([name, agent]): Rule => [
        agent?.ownership && agent.ownership !== "off" && !hasStore,
        ["a2a", "agents", name, "ownership"],
        "ownership needs the gate and a store; add the key gate, and do not set store: none",
      ],
    ),
    ...servers.flatMap((server): Rule[] => [
      [!approvals, [...keyOf(server), "tools"], "nothing would enforce approval; add the keys gate and approvals"],
      [server.observe, [...keyOf(server), "mode"], "a server with approvals refuses what it cannot label; remove mode"],
    ]),
  ];
}

export function gateProblems(settings: Settings, config: Config): Problem[] {
  return rules(settings, config).flatMap(([applies, path, message]) => (applies ? [{ path, message }] : []));
}
