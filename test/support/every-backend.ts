// The wiring for every kind of backend, with the platform's example policies.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFile } from "../harness/processes.js";
import { waybill } from "./cli.js";

const EVERY_KIND_OF_BACKEND = `
discovery: { publicUrl: "https://agents.example" }
gate: { listen: "0.0.0.0:9004", meshTls: true }
approvals: { issuer: "https://id.example", jwks: "https://id.example/jwks", audience: waybill-approvals }
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a" }
    My_Agent.v2: { url: "https://agents.partner.example/" }
    ops: { url: "http://ops.edge.svc:8080", host: ops.example, grpcUrl: "http://192.0.2.7:50051" }
    secure: { url: "https://secure:8443/a2a" }
    unrouted: {}
mcp:
  servers:
    default: { url: "http://tools:8080/mcp", host: tools.example }
`;

export async function wiringOfEveryBackend(platform: string) {
  const config = scratchFile("waybill.yaml", EVERY_KIND_OF_BACKEND);
  const flags = "--gateway every --hostname agents.example --waybill waybill.edge.svc:9002 --gateway-listener http";
  const { stdout } = await waybill(["envoy-config", "--config", config, "--for", platform, ...flags.split(" ")]);
  return `${stdout}---\n${readFileSync(join(ROOT, `deploy/policies/${platform}.yaml`), "utf8")}`;
}
