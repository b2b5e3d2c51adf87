// From a url to the backendRef of a route.

import { isLocal, isLoopback, reachable } from "../../base/address.js";
import { InputError } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import { addressOf, type Backend } from "../../routing/backend.js";
import { backendCluster, type Cluster, SYSTEM_CA_FILE } from "../envoy/clusters.js";
import type { ServiceName } from "../filters/filter.js";
import type { Message } from "../message.js";
import type { Plan } from "../plan.js";
import { type Installation, kubernetesName, type Resource, type Service } from "./resource.js";

/** `NAME.NAMESPACE` alone is left to DNS: it could as well be `example.com`. */
const SERVICE_HOST = /^([a-z0-9-]+)(?:\.([a-z0-9-]+)\.svc(?:\.cluster\.local\.?)?)?$/;

export interface Reference {
  readonly ref: Message;
  /** What must exist for `ref` to resolve. */
  readonly needs: readonly Resource[];
}

/** A backend that is no Service, or that speaks TLS. Each platform has its own resource for that. */
export interface Outside {
  readonly name: string;
  /** The name that its certificate must have. */
  readonly host: string;
  /** What Envoy looks up. */
  readonly address: string;
  readonly port: number;
  readonly tls: boolean;
  readonly grpc: boolean;
}

export function serviceAt(host: string, port: number, defaultNamespace: string): Service | undefined {
  const [, name, namespace = defaultNamespace] = SERVICE_HOST.exec(host) ?? [];
  return name && !isLoopback(host) ? { name, namespace, port } : undefined;
}

/** An opt-in part is another port of Waybill's Service. */
export function waybillService(part: ServiceName, config: Config, { waybill }: Installation): Service {
  if (part === "label") return waybill;
  const listen = config[part]?.listen;
  if (!listen || "path" in listen) throw new InputError(`${part}.listen: a Service needs a port; write HOST:PORT`);
  return { ...waybill, port: listen.port };
}

export function serviceReference(
  { gateway, namespace }: Installation,
  service: Service,
  from: { group: string; kind: string },
): Reference {
  const grant: Resource = {
    why: `Lets ${from.kind}s in ${namespace} name this Service.`,
    apiVersion: "gateway.networking.k8s.io/v1beta1",
    kind: "ReferenceGrant",
    name: kubernetesName(`${namespace}/${gateway}/${service.name}/${from.kind}`),
    namespace: service.namespace,
    spec: { from: [{ ...from, namespace }], to: [{ group: "", kind: "Service", name: service.name }] },
  };
  return { ref: service, needs: service.namespace === namespace ? [] : [grant] };
}

/** A gateway's pods may run in another namespace, where a Service's bare name would mean another. */
function seenFromGateway({ namespace }: Installation, { cluster, url }: Backend): { host: string; port: number } {
  const { host, port } = addressOf(url);
  if (isLocal(reachable({ host, port }))) {
    throw new InputError(
      `${cluster}: from a gateway's pod, ${url.host} is that pod; name a Service, as in http://NAME.NAMESPACE.svc:${port}`,
    );
  }
  return { host: /^[a-z0-9-]+$/.test(host) ? `${host}.${namespace}.svc` : host.replace(/\.$/, ""), port };
}

export function placeBackend(installation: Installation, backend: Backend): Service | Outside {
  const { cluster, url, grpc = false } = backend;
  const { host: address, port } = seenFromGateway(installation, backend);
  const tls = url.protocol === "https:";
  const service = tls ? undefined : serviceAt(address, port, installation.namespace);
  const name = kubernetesName(`${installation.gateway}-${cluster.replace(".", "-")}`);
  return service ?? { name, host: addressOf(url).host.replace(/\.$/, ""), address, port, tls, grpc };
}

/** For the servers that filters call, such as the issuer. No route leads there, so the control plane makes none. */
export function filterClusters({ filters }: Plan, installation: Installation): Cluster[] {
  const backends = new Map(filters.flatMap(({ backends = [] }) => backends.map((each) => [each.cluster, each])));
  return [...backends.values()].map((each) =>
    backendCluster(each, SYSTEM_CA_FILE, seenFromGateway(installation, each)),
  );
}
