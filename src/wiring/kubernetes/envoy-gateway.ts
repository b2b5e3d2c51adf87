// The renderer for Envoy Gateway, which has resources of its own in place of filters.
import { isIP } from "node:net";
import { InputError } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import { GATE_FILTER, LABEL_FILTER, NAME_FILTER, STRIP_FILTER } from "../../contract/filters.js";
import { LABEL_HEADERS } from "../../contract/labels.js";
import { OPEN_REQUESTS, REQUESTS_PER_CONNECTION, STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { CALLER_KEY } from "../../contract/metadata.js";
import { LABEL_PROCESSOR } from "../../contract/processors.js";
import type { Platform } from "../filters/filter.js";
import { commented, type Message } from "../message.js";
import { type Plan, planFor } from "../plan.js";
import { type Outside, type Reference, serviceReference, waybillService } from "./backends.js";
import { gatePatches, policyCluster } from "./gate-patch.js";
import { checkHostnames, httpRoute, OUT_OF_SCOPE, routeGroups } from "./http-routes.js";
import {
  GATEWAY_API,
  gatewayRef,
  type Installation,
  labelsOf,
  manifests,
  type Resource,
  type Service,
} from "./resource.js";
import { refuseUnsupportedKeys } from "./unsupported.js";

/** The filters whose work the resources below do. Leaving any other out would silently turn a policy off. */
const EXPRESSED = [LABEL_FILTER, STRIP_FILTER, NAME_FILTER, GATE_FILTER];

const GROUP = "gateway.envoyproxy.io";
const CIRCUIT_BREAKER = {
  maxConnections: OPEN_REQUESTS,
  maxPendingRequests: OPEN_REQUESTS,
  maxParallelRequests: OPEN_REQUESTS,
};

function resource(kind: string, name: string, why: string, spec: Message): Resource {
  return { why, apiVersion: `${GROUP}/v1alpha1`, kind, name, spec };
}

function outside({ name, host, port, tls, grpc }: Outside): Reference {
  const backend = resource("Backend", name, "Needs extensionApis.enableBackend in Envoy Gateway's own config.", {
    endpoints: [isIP(host) ? { ip: { address: host, port } } : { fqdn: { hostname: host, port } }],
    appProtocols: grpc ? [`${GROUP}/h2c`] : undefined,
    tls: tls ? { wellKnownCACertificates: "System", sni: host } : undefined,
  });
  return { ref: { group: GROUP, kind: "Backend", name }, needs: [backend] };
}

function routeFilterRef(name: string): Message {
  return { type: "ExtensionRef", extensionRef: { group: GROUP, kind: "HTTPRouteFilter", name } };
}

function regexRewrite(name: string, pattern: string, substitution: string): Reference {
  const urlRewrite = { path: { type: "ReplaceRegexMatch", replaceRegexMatch: { pattern, substitution } } };
  const filter = resource("HTTPRouteFilter", name, "Lets two paths share a rule of a full HTTPRoute.", { urlRewrite });
  return { ref: routeFilterRef(name), needs: [filter] };
}

/** By label, so a route that an older config left behind is still labelled, and yours can join. */
function ourRoutes(installation: Installation): Message {
  const matchExpressions = [{ key: OUT_OF_SCOPE, operator: "DoesNotExist" }];
  return {
    targetSelectors: [{ group: GATEWAY_API, kind: "HTTPRoute", matchLabels: labelsOf(installation), matchExpressions }],
  };
}

function extensionPolicies(name: string, plan: Plan, config: Config, installation: Installation): Resource[] {
  const kind = "EnvoyExtensionPolicy";
  const { needs } = serviceReference(installation, installation.waybill, { group: GROUP, kind });
  const processor = (service: Service, processingMode: Message): Message => ({
    backendRefs: [service],
    backendSettings: { circuitBreaker: { ...CIRCUIT_BREAKER, maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
    failOpen: false,
    messageTimeout: LABEL_PROCESSOR.messageTimeout,
    processingMode: { request: { body: "Buffered" }, ...processingMode },
    metadata: { writableNamespaces: LABEL_PROCESSOR.writes },
  });
  const policy = (...extProc: Message[]): Resource =>
    resource(kind, name, "Calls Waybill on the routes below. It asks for trailers by a mode override.", {
      ...ourRoutes(installation),
      extProc,
    });
  const label = processor(installation.waybill, { allowModeOverride: true });
  const gate = plan.filters.find((filter) => filter.processor === "gate");
  if (!gate) return [...needs, policy(label)];
  const standIn = commented(
    "The gate. Here it is shown no labels, so it refuses every request until the EnvoyPatchPolicy applies.",
    processor(waybillService("gate", config, installation), { response: { body: "Streamed" } }),
  );
  const why = "Puts the gate last before the router. Needs extensionApis.enableEnvoyPatchPolicy.";
  const jsonPatches = gatePatches(name, gate.http, installation);
  const patch = { targetRef: gatewayRef(installation), type: "JSONPatch", jsonPatches };
  return [...needs, policy(label, standIn), resource("EnvoyPatchPolicy", name, why, patch)];
}

function trafficPolicies(name: string, plan: Plan, installation: Installation): Resource[] {
  const limit = `${Math.ceil(plan.bufferLimit / 1024)}Ki`;
  return [
    resource("ClientTrafficPolicy", name, "Body limits, and no forged label on any route. A Gateway obeys only one.", {
      targetRefs: [gatewayRef(installation)],
      connection: { bufferLimit: limit },
      http2: { initialStreamWindowSize: limit },
      // The access log finds the path that the client sent in one of Envoy's own headers.
      headers: { enableEnvoyHeaders: true, earlyRequestHeaders: { remove: Object.values(LABEL_HEADERS) } },
    }),
    resource("BackendTrafficPolicy", name, "Room for open streams. It merges with the Gateway's own policy.", {
      ...ourRoutes(installation),
      mergeType: "StrategicMerge",
      circuitBreaker: CIRCUIT_BREAKER,
      timeout: { http: { streamIdleTimeout: STREAM_IDLE_TIMEOUT } },
    }),
  ];
}

function proxy(name: string, plan: Plan): Resource {
  const format = { type: "JSON", json: plan.logFields };
  const why = "Labels come before authentication, and are logged. Name this in the Gateway's parametersRef.";
  return resource("EnvoyProxy", name, why, {
    // In this order, because a move is skipped when its other filter is not in use.
    filterOrder: ["jwt_authn", "ext_authz"].map((filter) => ({
      name: "envoy.filters.http.ext_proc",
      before: `envoy.filters.http.${filter}`,
    })),
    telemetry: { accessLog: { settings: [{ format, sinks: [{ type: "File", file: { path: "/dev/stdout" } }] }] } },
  });
}

function platformFor(policy: string, config: Config, installation: Installation): Platform {
  return {
    sharesListener: true,
    normalizesPaths: true,
    callerKey: CALLER_KEY,
    reach(processor) {
      const { name, namespace, port } = waybillService(processor, config, installation);
      return {
        cluster_name: policyCluster(policy, processor, installation),
        authority: `${name}.${namespace}:${port}`,
      };
    },
  };
}

export function envoyGatewayFor(config: Config, installation: Installation): string {
  refuseUnsupportedKeys(config, "Envoy Gateway");
  const name = `${installation.gateway}-waybill`;
  const plan = planFor(config, platformFor(name, config, installation));
  const foreign = plan.filters.find(({ http }) => !EXPRESSED.includes(http.name));
  if (foreign)
    throw new InputError(`Envoy Gateway has no resource for the filter ${foreign.http.name}; use --for envoy`);
  const policies = extensionPolicies(name, plan, config, installation);
  checkHostnames(config, installation);
  const refusal = `${name}-wrong-name`;
  const dialect = {
    outside,
    notFound: [routeFilterRef(name)],
    // A SecurityPolicy could check the name too, but a route obeys only one, and that one is the team's.
    nameMatching: { refusal: [routeFilterRef(refusal)], regexRewrite },
  };
  return manifests(installation, [
    ...policies,
    ...trafficPolicies(name, plan, installation),
    proxy(name, plan),
    resource("HTTPRouteFilter", name, "For names that are not published.", { directResponse: { statusCode: 404 } }),
    resource("HTTPRouteFilter", refusal, "For a request that is not labelled with the name of its route's backend.", {
      directResponse: { statusCode: 403 },
    }),
    ...routeGroups(plan, installation).flatMap((group) => httpRoute(config, installation, group, dialect)),
  ]);
}
