// The programs and schemas that tools.mk installs.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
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

const MODELS = {
  "gateway.networking.k8s.io": "gateway-api",
  "networking.istio.io": "istio",
  "security.istio.io": "istio",
  "monitoring.coreos.com": "prometheus-operator",
};
const KUBERNETES =
  ".tools/kubernetes/kubernetes_validate/kubernetes-json-schema/v1.31.0-local-strict/_definitions.json";

const ajv = new Ajv({ strict: false, validateFormats: false, allErrors: true });
const builtIn = JSON.parse(read(KUBERNETES)).$defs;
ajv.addSchema({ $defs: builtIn }, "kubernetes");

/** Only the schemas of Kubernetes' own kinds refuse an unknown field. `make cluster-test` finds those of the wiring. */
async function errorsOf(resource): Promise<string[]> {
  const { apiVersion, kind } = resource;
  const [version, group = ""] = apiVersion.split("/").reverse();
  if (MODELS[group]) {
    const models = await import(`@kubernetes-models/${MODELS[group]}/${apiVersion}/${kind}`);
    try {
      new models[kind](resource).validate();
      return [];
    } catch (error) {
      return [`${kind} ${error.message}`];
    }
  }
  const isIt = (each) => each.group === group && each.version === version && each.kind === kind;
  const name = Object.keys(builtIn).find((key) => builtIn[key]["x-kubernetes-group-version-kind"]?.some(isIt));
  if (!name) throw new Error(`no schema for ${apiVersion} ${kind}`);
  const validate = ajv.getSchema(`kubernetes#/$defs/${name}`);
  validate(resource);
  return (validate.errors ?? []).map(
    (error) => `${kind}${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
  );
}

/** Where resources break their project's schema. */
export async function schemaErrors(resources): Promise<string[]> {
  return (await Promise.all(resources.map(errorsOf))).flat();
}
