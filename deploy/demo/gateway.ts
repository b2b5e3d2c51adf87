// The demo's gateway: Envoy with the shipped recipes, Waybill, an issuer, an agent and an MCP server.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startDeployServer } from "../../test/harness/deploy-server.js";
import { type Issuer, startIssuer } from "../../test/harness/issuer.js";
import {
  type Envoy,
  envoyConfig,
  freeAddress,
  ROOT,
  scratchFile,
  startEnvoy,
  startWaybill,
} from "../../test/harness/processes.js";
import { jwtRecipe, recipe } from "../../test/harness/recipes.js";
import { startWeatherAgent } from "../../test/harness/weather-agent.js";

export const PLANNER = "planner-agent@acme.example";
export const OPERATOR = "ops-agent@acme.example";

export async function startGateway(): Promise<{ envoy: Envoy; issuer: Issuer }> {
  const [issuer, agent, server, listener] = await Promise.all([
    startIssuer({ [PLANNER]: { roles: ["user"] }, [OPERATOR]: { roles: ["user", "operator"] } }),
    startWeatherAgent(),
    startDeployServer(),
    freeAddress(),
  ]);
  const example = readFileSync(join(ROOT, "envoy/waybill.yaml"), "utf8");
  const config = scratchFile(
    "waybill.yaml",
    example.replace("http://127.0.0.1:8081/a2a", agent.url).replace("http://127.0.0.1:8082/mcp", server.url),
  );
  const waybill = await startWaybill(["--config", config]);

  const url = `http://${listener}`;
  const recipes = [
    jwtRecipe(issuer.url, url),
    recipe("mcp-oauth", { "https://id.example": issuer.url, "https://agents.example": url }),
    ...["rbac", "local-rate-limit", "denials"].map((name) => recipe(name)),
  ];
  const flags = ["--config", config, "--listener", listener, "--waybill", waybill.listen];
  const envoy = await startEnvoy(envoyConfig([...flags, ...recipes.flatMap((file) => ["--with", file])]));
  return { envoy, issuer };
}
