// What a resource may reach: the Services and Secrets of its own namespace, and those that a ReferenceGrant allows.
import { type Registered, type Spec, secretName, secretRefsOf } from "../config/teams/resources.js";
import type { Service } from "../wiring/kubernetes/resource.js";
import { GROUP, objectKey, REGISTRATIONS, type Stored } from "./kinds.js";
import type { Secrets } from "./secrets.js";

interface Peer {
  readonly group?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
}

export type ReferenceGrant = Stored<{ readonly from?: readonly Peer[]; readonly to?: readonly Peer[] }>;
export type StoredService = Stored<{ readonly type?: string; readonly ports?: readonly { readonly port: number }[] }>;

/** Why a resource is not published. `reason` goes into its status as it is. */
export interface ResourceRefusal {
  readonly reason: "NamespaceNotSelected" | "Invalid" | "RefNotPermitted" | "RefNotFound" | "Conflict" | "TooLarge";
  readonly message: string;
}

export interface ClusterView {
  /** By `objectKey`. */
  readonly services: ReadonlyMap<string, StoredService>;
  /** By their namespace. */
  readonly grants: ReadonlyMap<string, readonly ReferenceGrant[]>;
  readonly secrets: Pick<Secrets, "read">;
  readonly waybill: Service;
}

type Referrer = Pick<Registered, "protocol" | "namespace">;

/** It is asked before anything is looked up, so that a status tells nothing of another namespace. */
function notGranted(from: Referrer, key: string, to: Required<Omit<Peer, "group">>, { grants }: ClusterView) {
  const { kind } = REGISTRATIONS[from.protocol];
  const allows = ({ spec }: ReferenceGrant): boolean | undefined =>
    spec?.from?.some((each) => each.group === GROUP && each.kind === kind && each.namespace === from.namespace) &&
    spec.to?.some((each) => !each.group && each.kind === to.kind && (each.name ?? to.name) === to.name);
  if (to.namespace === from.namespace || grants.get(to.namespace)?.some(allows)) return undefined;
  const message =
    `spec.${key}: the ${to.kind} ${objectKey(to)} is in another namespace; it needs a ReferenceGrant there, ` +
    `from the kind ${kind} of the group ${GROUP} in ${from.namespace}`;
  return { reason: "RefNotPermitted", message } as const;
}

export function serviceRefusal(from: Referrer, { service }: Spec, cluster: ClusterView): ResourceRefusal | undefined {
  const to = { kind: "Service", name: service.name, namespace: service.namespace ?? from.namespace };
  const refuse = (reason: ResourceRefusal["reason"], problem: string): ResourceRefusal => ({
    reason,
    message: `spec.service: the Service ${objectKey(to)} ${problem}`,
  });
  const denied = notGranted(from, "service", to, cluster);
  if (denied) return denied;
  if (objectKey(to) === objectKey(cluster.waybill))
    return refuse("RefNotPermitted", "is Waybill's own; name your backend");
  const stored = cluster.services.get(objectKey(to));
  if (!stored) return refuse("RefNotFound", "does not exist");
  if (stored.spec?.type === "ExternalName") {
    return refuse("RefNotPermitted", "is an ExternalName, which could lead anywhere; name a Service that has pods");
  }
  const ports = stored.spec?.ports?.map(({ port }) => port) ?? [];
  const missing = [service.port, service.grpcPort].find((port) => port !== undefined && !ports.includes(port));
  return missing ? refuse("RefNotFound", `has no port ${missing}; it has ${ports.join(", ") || "none"}`) : undefined;
}

export async function readSecrets(
  from: Referrer,
  spec: Spec,
  cluster: ClusterView,
): Promise<ResourceRefusal | Pick<Registered, "secrets">> {
  const secrets: Record<string, string> = {};
  for (const [key, ref] of secretRefsOf(spec)) {
    const to = { kind: "Secret", name: ref.name, namespace: ref.namespace ?? from.namespace };
    const denied = notGranted(from, key, to, cluster);
    if (denied) return denied;
    const reading = await cluster.secrets.read(to.namespace, to.name, ref.key);
    if ("problem" in reading) {
      const message = `spec.${key}: the Secret ${objectKey(to)} (${ref.key}) ${reading.problem}`;
      return { reason: "RefNotFound", message };
    }
    secrets[secretName(ref, from.namespace)] = reading.value;
  }
  return { secrets };
}
