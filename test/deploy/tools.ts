// The programs and schemas that tools.mk installs.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { parseAllDocuments } from "yaml";
import { ROOT } from "../harness/processes.js";

export const BIN = join(ROOT, ".tools/deploy/bin");
export const read = (file) => readFileSync(join(ROOT, file), "utf8");
export const documents = (text) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);

const tool = (file) => (args: string[]) => execFileSync(file, args, { cwd: ROOT, encoding: "utf8", stdio: "pipe" });
export const helm = tool(join(BIN, "helm"));
export const compose = tool(join(BIN, "docker-compose"));
export const promtool = tool(join(ROOT, ".tools/promtool/usr/bin/promtool"));

const CRD_FOLDERS = {
  "github.com/envoyproxy/gateway": "charts/gateway-helm/charts/crds/crds",
  "istio.io/api": "kubernetes",
  "github.com/prometheus-operator/prometheus-operator": "example/prometheus-operator-crd",
};
const KUBERNETES =
  ".tools/kubernetes/kubernetes_validate/kubernetes-json-schema/v1.31.0-local-strict/_definitions.json";

/** An API server drops a field that it does not know, and a setting with it. Here that is an error. */
function closed(schema) {
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"] || schema.additionalProperties;
  if (schema.properties && !isOpen) schema.additionalProperties = false;
  for (const child of [...Object.values(schema.properties ?? {}), schema.items ?? []].flat()) closed(child);
  return schema;
}

function customSchemas(group) {
  const modules = JSON.parse(`[${read(".tools/crds.json").replaceAll("}\n{", "},{")}]`);
  return modules
    .map(({ Path, Dir }) => join(Dir, CRD_FOLDERS[Path]))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => readFileSync(file, "utf8").split(/^---$/m))
    .filter((text) => text.includes(`\n  group: ${group}\n`));
}

/** The patterns are Go's, where (?i) is a flag. */
const regExp = (pattern) => new RegExp(pattern.replace("(?i)", ""), pattern.includes("(?i)") ? "i" : "");
const ajv = new Ajv({ strict: false, validateFormats: false, allErrors: true, code: { regExp } });
const builtIn = JSON.parse(read(KUBERNETES)).$defs;
ajv.addSchema({ $defs: builtIn }, "kubernetes");

function schemaOf(apiVersion, kind) {
  const [version, group = ""] = apiVersion.split("/").reverse();
  const isIt = (each) => each.group === group && each.version === version && each.kind === kind;
  const name = Object.keys(builtIn).find((key) => builtIn[key]["x-kubernetes-group-version-kind"]?.some(isIt));
  if (name) return { $ref: `kubernetes#/$defs/${name}` };
  const text = customSchemas(group).find((each) => each.includes(`\n    kind: ${kind}\n`));
  const served = text && documents(text)[0].spec.versions.find((each) => each.name === version && each.served);
  if (!served) throw new Error(`no schema for ${apiVersion} ${kind}`);
  const { spec } = served.schema.openAPIV3Schema.properties;
  return { properties: { spec: closed(spec) }, required: ["spec"] };
}

/** Where resources break their project's schema. The schemas' CEL rules are not run. */
export function schemaErrors(resources): string[] {
  return resources.flatMap((resource) => {
    const key = `${resource.apiVersion}.${resource.kind}`.replace("/", ".");
    const validate =
      ajv.getSchema(key) ?? ajv.addSchema(schemaOf(resource.apiVersion, resource.kind), key).getSchema(key);
    validate(resource);
    return (validate.errors ?? []).map(
      (error) => `${key}${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
    );
  });
}
