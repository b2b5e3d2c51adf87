import { expect, test } from "vitest";
import { scratchFile } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { documents, read, schemaErrors } from "./tools.js";

const EVERY_KIND_OF_BACKEND = `
discovery: { publicUrl: "https://agents.example" }
gate: { listen: "0.0.0.0:9004", meshTls: true }
approvals: { issuer: "https://id.example", jwks: "https://id.example/jwks", audience: waybill-approvals }
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a" }
    My_Agent.v2: { url: "https://agents.partner.example/" }
    ops: { url: "http://ops.team.svc:8080", host: ops.example, grpcUrl: "http://192.0.2.7:50051" }
    unrouted: {}
mcp:
  servers:
    default: { url: "http://tools:8080/mcp", host: tools.example }
`;

test.each(["istio", "envoy-gateway"])(
  "the wiring and the example policies for %s fit its schemas",
  async (platform) => {
    const config = scratchFile("waybill.yaml", EVERY_KIND_OF_BACKEND);
    const flags = [
      "--hostname",
      "agents.example",
      "--waybill",
      "waybill.waybill.svc:9002",
      "--gateway-listener",
      "http",
    ];
    const { stdout } = await waybill(["envoy-config", "--config", config, "--for", platform, ...flags]);
    const resources = documents(stdout);
    expect(resources.filter(({ kind }) => kind === "HTTPRoute")).toHaveLength(12);
    expect(schemaErrors([...resources, ...documents(read(`deploy/policies/${platform}.yaml`))])).toEqual([]);
  },
);

test("the sidecar patch fits a Deployment", () => {
  const [{ spec }] = documents(read("deploy/sidecar.yaml"));
  spec.template.spec.containers = [{ name: "envoy" }];
  expect(schemaErrors([{ apiVersion: "apps/v1", kind: "Deployment", spec: { ...spec, selector: {} } }])).toEqual([]);
});

test.each([
  ["v1", "Service"],
  ["gateway.envoyproxy.io/v1alpha1", "EnvoyExtensionPolicy"],
])("a misspelt field of a %s %s is caught", (apiVersion, kind) => {
  expect(schemaErrors([{ apiVersion, kind, spec: { extproc: [] } }]).join()).toContain("extproc");
});
