// What every Kubernetes resource that we print has in common.
import { createHash } from "node:crypto";
import { commented, type Message } from "../message.js";
import { mapOf, render } from "../yaml-tree.js";

export const GATEWAY_API = "gateway.networking.k8s.io";
export const ROUTER_FILTER = "envoy.filters.http.router";

export type Service = {
  readonly name: string;
  readonly namespace: string;
  readonly port: number;
};

export interface Installation {
  readonly gateway: string;
  /** The Gateway's. Every resource but a ReferenceGrant goes there. */
  readonly namespace: string;
  /** Where the routes that go by path are served. Empty for every host. */
  readonly hostnames: readonly string[];
  /** The Gateway's listeners, for Envoy Gateway's patches. */
  readonly listeners: readonly string[];
  readonly waybill: Service;
}

export interface Resource {
  readonly why?: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly spec: Message;
}

/** On every resource, for `kubectl apply --prune` and for policies that select our routes. */
export function labelsOf({ gateway }: Installation): Record<string, string> {
  return { "waybill/gateway": gateway };
}

export function gatewayRef({ gateway }: Installation): Message {
  return { group: GATEWAY_API, kind: "Gateway", name: gateway };
}

export function isKubernetesName(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

/** The part of `text` that stays in its name when `kubernetesName` has to change it. */
export function readablePart(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 54);
}

/** A name that Kubernetes would refuse is changed and gets a hash, so `My_Agent` and `my-agent` stay two resources. */
export function kubernetesName(text: string): string {
  if (isKubernetesName(text)) return text;
  return `${readablePart(text)}-${createHash("sha256").update(text).digest("hex").slice(0, 8)}`;
}

function documentOf(installation: Installation, resource: Resource): Message {
  const { why, apiVersion, kind, name, namespace = installation.namespace, spec } = resource;
  const labels = { ...labelsOf(installation), ...resource.labels };
  const document = { apiVersion, kind, metadata: { name, namespace, labels }, spec };
  return why ? commented(why, document) : document;
}

/** Routes share backends and grants, so a resource that is given twice is printed once. */
export function manifests(installation: Installation, resources: readonly Resource[]): string {
  const distinct = new Map(resources.map((each) => [`${each.kind}/${each.namespace}/${each.name}`, each]));
  return [...distinct.values()].map((each) => render(mapOf(documentOf(installation, each)))).join("---\n");
}
