// The incident's parts: Envoy, Waybill, an issuer, the control plane and the ops agent.
import { generateKeyPairSync } from "node:crypto";
import { type Accounts, startIssuer } from "../../../test/harness/issuer.js";
import {
  envoyConfig,
  freeAddress,
  replicaFlags,
  startEnvoy,
  startWaybill,
  until,
} from "../../../test/harness/processes.js";
import { localConfig } from "../local-config.js";
import { ACCOUNTS, OPS_AGENT } from "./accounts.js";
import { Actor, type Pager } from "./actor.js";
import { startControlPlane } from "./control-plane.js";
import { startOpsAgent } from "./ops-agent.js";
import { tokenVerifier } from "./verify.js";

/** The gateway's other name. No agent is served under it, so none gets an approver's cookies. */
const forApprovers = (gateway: string): string => gateway.replace("127.0.0.1", "localhost");

/** `page` is how the ops agent reaches a person. */
export async function startIncident(page: Pager, moreAccounts: Accounts = {}) {
  const listener = await freeAddress();
  const gateway = `http://${listener}`;
  const issuer = await startIssuer({ ...ACCOUNTS, ...moreAccounts });
  const actor = (subject: string): Actor => new Actor(subject, issuer, gateway);
  const controlPlane = await startControlPlane(issuer.url, gateway);
  const opsAgent = await startOpsAgent(actor(OPS_AGENT), page, tokenVerifier(issuer.url, `${gateway}/a2a/ops`));

  const configFile = localConfig("incident/waybill.yaml", {
    "http://ops:8080/a2a": opsAgent.url,
    "http://control-plane:8080/mcp": controlPlane.url,
    "https://id.example": issuer.url,
    "https://agents.example": gateway,
    "https://approvals.example": forApprovers(gateway),
  });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const PERMIT_KEY = String(privateKey.export({ type: "pkcs8", format: "pem" }));
  const waybill = await startWaybill(["--config", configFile], { PERMIT_KEY, PAGE_SECRET: issuer.secret });
  const flags = ["--config", configFile, "--listener", listener, ...replicaFlags(waybill)];
  const envoy = await startEnvoy(envoyConfig(flags));
  await until("the ops agent's card", async () => (await fetch(`${gateway}/a2a/ops/.well-known/agent-card.json`)).ok);
  return { envoy, waybill, issuer, controlPlane, opsAgent, configFile, actor };
}
