// The kinds of Kubernetes object that the controller reads and writes. The chart's RBAC follows these tables.
import type { KubernetesPlatform } from "../config/config.js";
import type { Protocol } from "../contract/names.js";
import { GATEWAY_API } from "../wiring/kubernetes/resource.js";

export interface ApiKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** The conditions that the platform must set to true before it counts as accepted. */
  readonly needs?: readonly string[];
}

export interface StatusCondition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number | undefined;
  readonly lastTransitionTime?: string;
}

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly generation?: number;
  readonly resourceVersion?: string;
  readonly creationTimestamp?: string | Date;
  readonly labels?: Readonly<Record<string, string>>;
}

export interface Stored<Spec = unknown, Status = unknown> {
  readonly metadata: Metadata;
  readonly spec?: Spec;
  readonly status?: Status;
}

export function objectKey({ namespace = "", name }: Pick<Metadata, "namespace" | "name">): string {
  return `${namespace}/${name}`;
}

export const GROUP = "waybill.internal";
export const VERSION = "v1alpha1";

export const REGISTRATIONS: Readonly<Record<Protocol, ApiKind>> = {
  a2a: { apiVersion: `${GROUP}/${VERSION}`, kind: "A2AAgent", plural: "a2aagents" },
  mcp: { apiVersion: `${GROUP}/${VERSION}`, kind: "MCPServer", plural: "mcpservers" },
};

export const NAMESPACE: ApiKind = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const SERVICE: ApiKind = { apiVersion: "v1", kind: "Service", plural: "services" };
export const GRANT: ApiKind = {
  apiVersion: `${GATEWAY_API}/v1beta1`,
  kind: "ReferenceGrant",
  plural: "referencegrants",
};

const ROUTE: ApiKind = {
  apiVersion: `${GATEWAY_API}/v1`,
  kind: "HTTPRoute",
  plural: "httproutes",
  needs: ["Accepted", "ResolvedRefs"],
};

const ENVOY_GATEWAY = "gateway.envoyproxy.io/v1alpha1";

/** What the wiring puts in the Gateway's namespace. Left-overs are removed in this order. */
export const WIRING: Readonly<Record<KubernetesPlatform, readonly ApiKind[]>> = {
  "envoy-gateway": [
    ROUTE,
    { apiVersion: ENVOY_GATEWAY, kind: "EnvoyExtensionPolicy", plural: "envoyextensionpolicies", needs: ["Accepted"] },
    {
      apiVersion: ENVOY_GATEWAY,
      kind: "EnvoyPatchPolicy",
      plural: "envoypatchpolicies",
      needs: ["Accepted", "Programmed"],
    },
    { apiVersion: ENVOY_GATEWAY, kind: "BackendTrafficPolicy", plural: "backendtrafficpolicies", needs: ["Accepted"] },
    { apiVersion: ENVOY_GATEWAY, kind: "EnvoyProxy", plural: "envoyproxies" },
    { apiVersion: ENVOY_GATEWAY, kind: "HTTPRouteFilter", plural: "httproutefilters" },
    { apiVersion: ENVOY_GATEWAY, kind: "Backend", plural: "backends" },
  ],
  istio: [
    ROUTE,
    { apiVersion: "networking.istio.io/v1alpha3", kind: "EnvoyFilter", plural: "envoyfilters" },
    { apiVersion: "networking.istio.io/v1", kind: "DestinationRule", plural: "destinationrules" },
    { apiVersion: "networking.istio.io/v1", kind: "ServiceEntry", plural: "serviceentries" },
  ],
};
