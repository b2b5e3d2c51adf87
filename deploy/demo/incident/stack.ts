// The incident's parts: Envoy with the shipped recipes, Waybill, an issuer, the control plane and the ops agent.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Accounts, type Issuer, startIssuer } from "../../../test/harness/issuer.js";
import {
  envoyConfig,
  freeAddress,
  ROOT,
  replicaFlags,
  scratchFile,
  startEnvoy,
  startWaybill,
  until,
} from "../../../test/harness/processes.js";
import { jwtRecipe, recipe, signInRecipe } from "../../../test/harness/recipes.js";
import { ACCOUNTS, OPS_AGENT } from "./accounts.js";
import { Actor, type Pager } from "./actor.js";
import { startControlPlane } from "./control-plane.js";
import { startOpsAgent } from "./ops-agent.js";
import { tokenVerifier } from "./verify.js";

const HERE = join(ROOT, "deploy/demo/incident");

/** The gateway's other name. No agent is served under it, so none gets an approver's cookies. */
const forApprovers = (gateway: string): string => gateway.replace("127.0.0.1", "localhost");

function writeConfig(addresses: Readonly<Record<string, string>>): string {
  const example = readFileSync(join(HERE, "waybill.yaml"), "utf8");
  const text = Object.entries(addresses).reduce((result, [from, to]) => result.replaceAll(from, to), example);
  return scratchFile("waybill.yaml", text);
}

function recipeFlags(issuer: Issuer, gateway: string): string[] {
  return [
    jwtRecipe(issuer.url, gateway, { weather: "ops" }),
    recipe("rbac", { weather: "ops" }),
    recipe("denials"),
    signInRecipe(issuer, forApprovers(gateway), `${gateway}/approvals`, {
      "prefix: approvals.example": "prefix: localhost",
    }),
  ].flatMap((file) => ["--with", file]);
}

/** `page` is how the ops agent reaches a person. */
export async function startIncident(page: Pager, moreAccounts: Accounts = {}) {
  const listener = await freeAddress();
  const gateway = `http://${listener}`;
  const issuer = await startIssuer({ ...ACCOUNTS, ...moreAccounts });
  const actor = (subject: string): Actor => new Actor(subject, issuer, gateway);
  const controlPlane = await startControlPlane(issuer.url, gateway);
  const opsAgent = await startOpsAgent(actor(OPS_AGENT), page, tokenVerifier(issuer.url, `${gateway}/a2a/ops`));

  const configFile = writeConfig({
    "http://ops:8080/a2a": opsAgent.url,
    "http://control-plane:8080/mcp": controlPlane.url,
    "https://id.example": issuer.url,
    "https://agents.example": gateway,
    "https://approvals.example": forApprovers(gateway),
  });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const PERMIT_KEY = String(privateKey.export({ type: "pkcs8", format: "pem" }));
  const waybill = await startWaybill(["--config", configFile], { PERMIT_KEY });
  const flags = ["--config", configFile, "--listener", listener, ...replicaFlags(waybill)];
  const envoy = await startEnvoy(envoyConfig([...flags, ...recipeFlags(issuer, gateway)]));
  await until("the ops agent's card", async () => (await fetch(`${gateway}/a2a/ops/.well-known/agent-card.json`)).ok);
  return { envoy, waybill, issuer, controlPlane, opsAgent, configFile, actor };
}
