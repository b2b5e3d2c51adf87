// The demo's gateway: Envoy and Waybill as waybill.yaml describes them, an issuer, an agent and an MCP server.
import { startDeployServer } from "../../test/harness/deploy-server.js";
import { type Issuer, startIssuer } from "../../test/harness/issuer.js";
import {
  type Envoy,
  envoyConfig,
  freeAddress,
  replicaFlags,
  startEnvoy,
  startWaybill,
} from "../../test/harness/processes.js";
import { startWeatherAgent } from "../../test/harness/weather-agent.js";
import { localConfig } from "./local-config.js";

export const PLANNER = "planner-agent@acme.example";
export const OPERATOR = "ops-agent@acme.example";

export async function startGateway(): Promise<{ envoy: Envoy; issuer: Issuer; configFile: string }> {
  const [issuer, agent, server, listener] = await Promise.all([
    startIssuer({ [PLANNER]: { roles: ["user"] }, [OPERATOR]: { roles: ["user", "operator"] } }),
    startWeatherAgent(),
    startDeployServer(),
    freeAddress(),
  ]);
  const configFile = localConfig("waybill.yaml", {
    "http://weather:8080/a2a": agent.url,
    "http://control-plane:8080/mcp": server.url,
    "https://id.example": issuer.url,
    "https://agents.example": `http://${listener}`,
  });
  const waybill = await startWaybill(["--config", configFile]);
  const flags = ["--config", configFile, "--listener", listener, ...replicaFlags(waybill)];
  return { envoy: await startEnvoy(envoyConfig(flags)), issuer, configFile };
}
