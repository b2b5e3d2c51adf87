// Settings of the gate and approvals that would promise a protection and not give it.
import { isLocal } from "../base/address.js";
import { APPROVALS_SERVER } from "../contract/names.js";
import { type Config, needsApprovals, targetsOf } from "./config.js";
import { keyOf, type Problem } from "./problems.js";
import type { Settings } from "./schema.js";
import { gateAdvice } from "./sections/gate.js";
import { signInProblems } from "./sections/sign-in.js";

export function gateProblems(settings: Settings, config: Config): Problem[] {
  const { gate, approvals, store, tls } = config;
  const problems = signInProblems(config);
  const report = (path: readonly string[], message: string): void => void problems.push({ path, message });
  const hasStore = gate !== undefined && store.kind !== "none";

  const isExposed = gate !== undefined && !isLocal(gate.listen);
  if (isExposed && !tls?.clientCa && !gate.meshTls) {
    report(
      ["gate", "listen"],
      "the gate believes whoever connects; set tls with clientCa, or gate.meshTls: true if a mesh provides mutual TLS",
    );
  }
  if (gate?.audit && !hasStore) {
    report(["store"], "approvals and the audit trail need a store; name a file or a postgres:// URL");
  }
  if (approvals) {
    if (!gate) report(["approvals"], `approvals are redeemed in the gate; ${gateAdvice(config)}`);
    if (gate?.audit === false) report(["gate", "audit"], "approvals need the audit trail; remove this key");
    if (!config.mcp.enabled) report(["approvals"], "approvals need MCP labels; enable mcp");
    if (settings.mcp.servers?.[APPROVALS_SERVER] !== undefined) {
      report(["mcp", "servers", APPROVALS_SERVER], "this server is built in; choose another name");
    }
  }
  for (const [name, agent] of Object.entries(settings.a2a.agents ?? {})) {
    if ((agent?.ownership === "enforce" || agent?.ownership === "observe") && !hasStore) {
      const fix = gate ? "remove store: none" : gateAdvice(config);
      report(["a2a", "agents", name, "ownership"], `ownership needs the gate and a store; ${fix}`);
    }
  }
  for (const server of targetsOf(config).filter(needsApprovals)) {
    const key = keyOf(server);
    if (!approvals) report([...key, "tools"], "nothing would enforce approval; add the key approvals");
    if (server.observe) report([...key, "mode"], "a server with approvals refuses what it cannot label; remove mode");
  }
  return problems;
}

/** Replicas that each keep their own records would pass for one gateway, and a block would stop only some of them. */
export function replicaProblems({ auth, gate, store }: Config): Problem[] {
  if (auth && gate && store.kind === "none" && !gate.sealKey) {
    const message =
      "with store: none and --replicated, each replica would refuse the others' sessions; " +
      "write sealKey: { env: NAME }, with the same secret in NAME on all";
    return [{ path: ["gate"], message }];
  }
  if (!gate || store.kind !== "sqlite") return [];
  const message =
    "the gate is on, as it is with auth, and under --replicated each replica would have its own SQLite file; " +
    "write store: { env: NAME }, with a postgres:// URL in NAME";
  return [{ path: ["store"], message }];
}
