// What every Kubernetes resource that we print has in common.
import { createHash } from "node:crypto";
import { InputError } from "../../base/errors.js";
import type { GatewayPlace } from "../../config/config.js";
import { isKubernetesName } from "../../contract/names.js";
import { commented, type Message } from "../message.js";
import { mapOf, render } from "../yaml-tree.js";

export const GATEWAY_API = "gateway.networking.k8s.io";
export const ROUTER_FILTER = "envoy.filters.http.router";

export type Service = {
  readonly name: string;
  readonly namespace: string;
  readonly port: number;
};

export interface Installation extends GatewayPlace {
  readonly waybill: Service;
}

export interface Resource {
  readonly why?: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly spec: Message;
  /** The full name of the one agent or server that it serves. */
  readonly owner?: string | undefined;
}

export type Manifest = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly labels: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec: Message;
};

/** etcd takes 1.5 MiB, and the API server adds its own fields. */
export const MOST_BYTES = 2 ** 20;

/** On every resource, for `kubectl apply --prune` and for policies that select our routes. */
export function labelsOf({ gateway }: Installation): Record<string, string> {
  return { "waybill/gateway": gateway };
}

export function gatewayRef({ gateway }: Installation): Message {
  return { group: GATEWAY_API, kind: "Gateway", name: gateway };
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

export function manifestOf(installation: Installation, resource: Resource): Manifest {
  const { why, apiVersion, kind, name, namespace = installation.namespace, annotations, spec } = resource;
  const labels = { ...labelsOf(installation), ...resource.labels };
  const manifest = { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec };
  return why ? commented(why, manifest) : manifest;
}

/** As the API server stores it, which writes some characters as escapes of six bytes. */
export function sizeOf({ spec }: Resource): number {
  return Buffer.byteLength(JSON.stringify(spec).replace(/[<>&\u2028\u2029]/g, "\\u0000"));
}

/** Routes share backends and grants, so a resource can be given twice. Throws if Kubernetes could not store one. */
export function distinct(resources: readonly Resource[]): Resource[] {
  const large = resources.find((resource) => sizeOf(resource) > MOST_BYTES);
  if (large) {
    throw new InputError(
      `the ${large.kind} ${large.name} would be over ${MOST_BYTES} bytes, which Kubernetes cannot store; ` +
        "write fewer or shorter rules, or spread the names over two Gateways",
    );
  }
  return [...new Map(resources.map((each) => [`${each.kind}/${each.namespace}/${each.name}`, each])).values()];
}

export function manifests(installation: Installation, resources: readonly Resource[]): string {
  return resources.map((each) => render(mapOf(manifestOf(installation, each)))).join("---\n");
}
