// The CustomResourceDefinitions, made from the config's own schemas. `make generate` writes them into the chart.
import { stringify } from "yaml";
import * as z from "zod";
import { SPECS } from "../../src/config/teams/resources.js";
import { PROTOCOLS, type Protocol } from "../../src/contract/names.js";
import { GROUP, REGISTRATIONS, VERSION } from "../../src/controller/kinds.js";

type JsonSchema = z.core.JSONSchema.JSONSchema;
type Schema = Record<string, unknown>;

/** Patterns are left out, since Go cannot read some of them. Waybill checks those itself, and says so in the status. */
const KEPT = ["type", "description", "enum", "required", "minimum", "maximum", "minItems", "maxItems"] as const;

const isSchema = (value: unknown): value is JsonSchema => typeof value === "object" && !Array.isArray(value);

function formsOf(schema: JsonSchema): JsonSchema[] {
  if (Array.isArray(schema.type)) return [];
  return schema.anyOf ? schema.anyOf.flatMap(formsOf) : [schema];
}

/** Kubernetes keeps the unknown keys of a value that has no one type. So this says that every key is a known one. */
function onlyKeys(keys: readonly string[]): Schema[] {
  const subsets: string[][] = [[]];
  for (const key of keys) subsets.push(...subsets.map((subset) => [...subset, key]));
  return subsets.map((required) => ({ ...(required.length > 0 && { required }), maxProperties: required.length }));
}

/** A structural schema has no unions. Each keyword applies to one type, though, so the forms can share one node. */
function union(forms: readonly JsonSchema[]): Schema {
  const merged: Schema = { "x-kubernetes-preserve-unknown-fields": true };
  for (const form of forms) {
    const { properties, additionalProperties, items } = structural(form);
    Object.assign(
      merged,
      properties && { properties },
      additionalProperties && { additionalProperties },
      items && { items },
    );
    if (form.properties) merged.anyOf = onlyKeys(Object.keys(form.properties));
  }
  const choices = forms.map((form) => form.enum ?? (form.const === undefined ? undefined : [form.const]));
  if (choices.length > 0 && choices.every(Boolean)) merged.enum = choices.flat();
  return merged;
}

function structural(schema: JsonSchema): Schema {
  const { properties, additionalProperties, items, description } = schema;
  if (schema.anyOf || Array.isArray(schema.type)) return { description, ...union(formsOf(schema)) };
  return {
    ...Object.fromEntries(KEPT.map((key) => [key, schema[key]])),
    properties:
      properties &&
      Object.fromEntries(
        Object.entries(properties).map(([key, each]) => [key, isSchema(each) ? structural(each) : {}]),
      ),
    additionalProperties: isSchema(additionalProperties) ? structural(additionalProperties) : undefined,
    items: isSchema(items) ? structural(items) : undefined,
  };
}

const STATUS = z.object({
  gateway: z.string().describe("The Gateway whose Waybill wrote this."),
  label: z.string().optional().describe("Its name in labels, logs and approvals."),
  url: z.string().optional().describe("Where clients call it."),
  conditions: z.array(
    z.object({
      type: z.string(),
      status: z.string(),
      reason: z.string(),
      message: z.string(),
      observedGeneration: z.int().optional(),
      lastTransitionTime: z.string(),
    }),
  ),
});

const READY = '.status.conditions[?(@.type=="Ready")]';
const COLUMNS = [
  { name: "URL", type: "string", jsonPath: ".status.url" },
  { name: "Ready", type: "string", jsonPath: `${READY}.status` },
  { name: "Reason", type: "string", jsonPath: `${READY}.reason` },
  { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
];

function definitionOf(protocol: Protocol): object {
  const { kind, plural } = REGISTRATIONS[protocol];
  const whole = z.object({ spec: SPECS[protocol], status: STATUS.optional() });
  const version = {
    name: VERSION,
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: COLUMNS,
    schema: { openAPIV3Schema: structural(z.toJSONSchema(whole, { io: "input" })) },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // Removing a definition would remove every team's resources.
    metadata: { name: `${plural}.${GROUP}`, annotations: { "helm.sh/resource-policy": "keep" } },
    spec: { group: GROUP, scope: "Namespaced", names: { kind, plural, categories: ["waybill"] }, versions: [version] },
  };
}

export function definitions(): string {
  // kubectl and Helm read YAML 1.1, in which a word such as `off` needs quotes.
  const options = { aliasDuplicateObjects: false, compat: "yaml-1.1" } as const;
  const documents = PROTOCOLS.map((protocol) => stringify(definitionOf(protocol), options));
  return `# Written by \`make generate\`.\n${documents.join("---\n")}`;
}
