// The keys that let other teams publish: `include` for files, `registration` for Kubernetes, and `teams` for both.
import { basename, dirname } from "node:path";
import * as z from "zod";
import type { Address } from "../../base/address.js";
import { isKubernetesName } from "../../contract/names.js";
import { type Config, KUBERNETES_PLATFORMS, type RegistrationConfig, TEAM_PRIVILEGES } from "../config.js";
import { filePath, freeText } from "../free-text.js";
import type { Problem } from "../problems.js";
import { address, choice, flag, hostName, parsed, section } from "../values.js";

/** As the Helm chart installs it. */
export const WAYBILL_SERVICE: Address = { host: "waybill", port: 9002 };

const NAME_FIX = "write up to 63 lower-case letters, digits and inner hyphens";
export const kubernetesName = z.string(NAME_FIX).refine(isKubernetesName, NAME_FIX);

export const includeSetting = z.array(
  filePath("a pattern such as teams/*.yaml").refine(
    (pattern) => !dirname(pattern).includes("*") && !/[?[{]/.test(basename(pattern)),
    "the only wildcard is *, and only in the file's name, as in teams/*.yaml",
  ),
  "write a list of patterns, such as [teams/*.yaml]",
);

const hostPattern = parsed("write a host name, or *. and a domain, such as *.agents.example", (text) => {
  const host = hostName.safeParse(text.replace(/^\*\./, "")).data;
  return host && (text.startsWith("*.") ? `*.${host}` : host);
});

export const teamsSection = section({
  hosts: z
    .array(hostPattern, "write a list of hosts")
    .default([])
    .describe("The hosts that a team may take, such as `*.agents.example`."),
  allow: z
    .array(choice(...TEAM_PRIVILEGES), "write a list of keys")
    .default([])
    .describe(`What else a team may set, out of: ${TEAM_PRIVILEGES.join(", ")}.`),
});

const LABELS_FIX = "write the labels of the namespaces that may publish, such as { waybill: publish }";

export const registrationSection = section({
  platform: choice(...KUBERNETES_PLATFORMS).describe("`envoy-gateway` or `istio`."),
  gateway: kubernetesName.default("agents").describe("The Gateway's name."),
  namespace: kubernetesName.describe("The Gateway's namespace."),
  listeners: z
    .array(kubernetesName, "write a list of listener names")
    .default([])
    .describe("On Envoy Gateway, the first listener on each port."),
  hostnames: z
    .array(hostName, "write a list of hosts")
    .default([])
    .describe("The hosts that serve the paths. The default is all."),
  shareHostnames: flag.default(false).describe("Lets routes that name no host go on serving those hosts."),
  waybill: address.optional().describe("Waybill's Service. The default is `waybill:9002`."),
  namespaces: z
    .record(freeText("a label's name"), z.string("a label's value is text; put it in quotes"), LABELS_FIX)
    .refine((labels) => Object.keys(labels).length > 0, LABELS_FIX)
    .describe("Only namespaces with all of these labels may publish."),
}).refine(({ platform, listeners }) => platform !== "envoy-gateway" || listeners.length > 0, {
  path: ["listeners"],
  error: "Envoy Gateway patches a listener by its name; list the first listener on each port of the Gateway",
});

export function resolveRegistration(settings: z.output<typeof registrationSection>): RegistrationConfig {
  const { shareHostnames, waybill = WAYBILL_SERVICE, ...rest } = settings;
  return { ...rest, sharesHostnames: shareHostnames, waybill };
}

export function teamProblems({ registration, include, access }: Config): Problem[] {
  const key = registration ? "registration" : include.length > 0 && "include";
  if (!key || access) return [];
  return [
    { path: [key], message: "without access, any caller could call what a team publishes; add auth, and access: {}" },
  ];
}
