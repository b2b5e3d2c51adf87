import { expect, test } from "vitest";
import { wiringOfEveryBackend } from "../support/every-backend.js";
import { documents, read, schemaErrors } from "./tools.js";

// Envoy Gateway's go to a real API server, in `make cluster-test`.
test("the wiring and the example policies for Istio fit its schemas", async () => {
  const resources = documents(await wiringOfEveryBackend("istio"));
  expect(resources.filter(({ kind }) => kind === "HTTPRoute")).toHaveLength(13);
  expect(await schemaErrors(resources)).toEqual([]);
});

test("the sidecar patch fits a Deployment", async () => {
  const [{ spec }] = documents(read("deploy/sidecar.yaml"));
  spec.template.spec.containers = [{ name: "envoy" }];
  const deployment = { apiVersion: "apps/v1", kind: "Deployment", spec: { ...spec, selector: {} } };
  expect(await schemaErrors([deployment])).toEqual([]);
});

test.each([
  ["v1", "Service", { extproc: [] }, "extproc"],
  ["networking.istio.io/v1alpha3", "EnvoyFilter", { priority: "high" }, "priority"],
])("a wrong field of a %s %s is caught", async (apiVersion, kind, spec, field) => {
  expect((await schemaErrors([{ apiVersion, kind, spec }])).join()).toContain(field);
});
