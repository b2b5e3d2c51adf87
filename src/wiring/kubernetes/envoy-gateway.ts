// The renderer for Envoy Gateway: HTTPRoutes, its policies, and a patch for the filters that no policy gives.
import { isIP } from "node:net";
import { InputError } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import { NAME_FILTER, STRIP_FILTER, UNLABELLED_FILTER } from "../../contract/filters.js";
import { LABEL_HEADERS } from "../../contract/labels.js";
import { OPEN_REQUESTS, REQUESTS_PER_CONNECTION, STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { CALLER_KEY } from "../../contract/metadata.js";
import { LABEL_PROCESSOR } from "../../contract/processors.js";
import { DOCUMENT_HEADERS } from "../../routing/resources.js";
import type { Route } from "../../routing/route.js";
import type { Filter } from "../filters/filter.js";
import { unlabelledFilter } from "../filters/unlabelled.js";
import { commented, type Message } from "../message.js";
import { BY_LABEL } from "../placement/by-label.js";
import { type Plan, planFor } from "../plan.js";
import type { Platform } from "../platform.js";
import { type Outside, type Reference, serviceReference, waybillService } from "./backends.js";
import { httpRoute, OUT_OF_SCOPE } from "./http-routes.js";
import { listenerPatches, policyCluster } from "./listener-patch.js";
import {
  distinct,
  GATEWAY_API,
  gatewayRef,
  type Installation,
  kubernetesName,
  labelsOf,
  type Resource,
  type Service,
} from "./resource.js";
import { checkHostnames, ownedRoutePrefixes, routeGroups } from "./route-groups.js";
import { refuseUnsupportedKeys } from "./unsupported.js";

/** The filters whose work the HTTPRoutes and the early removal of headers do. */
const EXPRESSED = [STRIP_FILTER, NAME_FILTER];

const GROUP = "gateway.envoyproxy.io";
const CIRCUIT_BREAKER = {
  maxConnections: OPEN_REQUESTS,
  maxPendingRequests: OPEN_REQUESTS,
  maxParallelRequests: OPEN_REQUESTS,
};

function resource(kind: string, name: string, why: string, spec: Message): Resource {
  return { why, apiVersion: `${GROUP}/v1alpha1`, kind, name, spec };
}

function outside({ name, host, address, port, tls, grpc }: Outside): Reference {
  const backend = resource("Backend", name, "Needs extensionApis.enableBackend in Envoy Gateway's own config.", {
    endpoints: [isIP(address) ? { ip: { address, port } } : { fqdn: { hostname: address, port } }],
    appProtocols: grpc ? [`${GROUP}/h2c`] : undefined,
    tls: tls ? { wellKnownCACertificates: "System", sni: isIP(host) ? undefined : host } : undefined,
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

function documentFilter(name: string, document: string): Resource {
  const { "content-type": contentType, ...others } = DOCUMENT_HEADERS;
  const header = { set: Object.entries(others).map(([name, value]) => ({ name, value })) };
  const directResponse = { statusCode: 200, contentType, header, body: { type: "Inline", inline: document } };
  return resource("HTTPRouteFilter", name, "Leads a server's clients to the issuer.", { directResponse });
}

/** By label, so a route that an older config left behind is still labelled, and yours can join. */
function ourRoutes(installation: Installation): Message {
  const matchExpressions = [{ key: OUT_OF_SCOPE, operator: "DoesNotExist" }];
  return {
    targetSelectors: [{ group: GATEWAY_API, kind: "HTTPRoute", matchLabels: labelsOf(installation), matchExpressions }],
  };
}

/** Whether it authenticates, allows, counts or adds a credential. Nothing may pass while such a filter is missing. */
function isGuard({ http, processor }: Filter): boolean {
  return !processor && ![...EXPRESSED, UNLABELLED_FILTER].includes(http.name);
}

function extensionPolicy(name: string, plan: Plan, config: Config, installation: Installation): Resource[] {
  const kind = "EnvoyExtensionPolicy";
  const { needs } = serviceReference(installation, installation.waybill, { group: GROUP, kind });
  const processor = (service: Service, processingMode: Message): Message => ({
    backendRefs: [service],
    backendSettings: { circuitBreaker: { ...CIRCUIT_BREAKER, maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
    failOpen: false,
    statusOnError: 503,
    messageTimeout: LABEL_PROCESSOR.messageTimeout,
    processingMode: { request: { body: "Buffered" }, ...processingMode },
    metadata: { writableNamespaces: LABEL_PROCESSOR.writes },
  });
  const label = processor(installation.waybill, { allowModeOverride: true });
  const untilPatched = "so every request is refused until the EnvoyPatchPolicy applies.";
  const extProc: Message[] = plan.filters.some(isGuard)
    ? [commented(`The label stage. Here it has no time to answer, ${untilPatched}`, { ...label, messageTimeout: "0s" })]
    : [label];
  if (config.gate) {
    const gate = processor(waybillService("gate", config, installation), { response: { body: "Streamed" } });
    extProc.push(commented(`The gate. Here it is shown no labels, ${untilPatched}`, gate));
  }
  const why = "Calls Waybill on the routes below. It asks for trailers by a mode override.";
  return [...needs, resource(kind, name, why, { ...ourRoutes(installation), extProc })];
}

/** The label stage alone can do without it. */
function patchPolicy(name: string, plan: Plan, config: Config, installation: Installation): Resource[] {
  if (installation.listeners.length === 0) {
    if (!config.gate && !plan.filters.some(isGuard) && plan.replyMappers.length === 0) return [];
    throw new InputError(
      "gate, auth, limits, errors and credential need a patch of Envoy Gateway's listeners, which go by name; " +
        "add --gateway-listener for the first listener on each port of the Gateway",
    );
  }
  const filters = plan.filters.filter(({ http }) => !EXPRESSED.includes(http.name));
  const jsonPatches = listenerPatches(name, plan, filters, installation);
  const why = "Puts Waybill's filters in their places. Needs extensionApis.enableEnvoyPatchPolicy.";
  const spec = { targetRef: gatewayRef(installation), type: "JSONPatch", jsonPatches };
  return [resource("EnvoyPatchPolicy", name, why, spec)];
}

function trafficPolicies(name: string, plan: Plan, installation: Installation): Resource[] {
  const limit = `${Math.ceil(plan.bufferLimit / 1024)}Ki`;
  const why = "Body limits, and no forged label on any route. A Gateway obeys only one.";
  const client = resource("ClientTrafficPolicy", name, why, {
    targetRefs: [gatewayRef(installation)],
    connection: { bufferLimit: limit },
    http2: { initialStreamWindowSize: limit },
    // The access log finds the path that the client sent in one of Envoy's own headers.
    headers: { enableEnvoyHeaders: true, earlyRequestHeaders: { remove: Object.values(LABEL_HEADERS) } },
  });
  return [
    // The patch sets the same. Where nothing passes without the patch, the Gateway's one policy is left to its team.
    ...(plan.filters.some(isGuard) ? [] : [client]),
    // It does not merge with a second policy on the same route.
    resource("BackendTrafficPolicy", name, "Room for open streams. It merges with the Gateway's own policy.", {
      ...ourRoutes(installation),
      mergeType: "StrategicMerge",
      circuitBreaker: CIRCUIT_BREAKER,
      timeout: { http: { streamIdleTimeout: STREAM_IDLE_TIMEOUT } },
    }),
  ];
}

/** It moves every ext_proc filter, a team's own too. In this order, because a move is skipped if its other filter is unused. */
const BEFORE_AUTHENTICATION = ["jwt_authn", "ext_authz"].map((filter) => ({
  name: "envoy.filters.http.ext_proc",
  before: `envoy.filters.http.${filter}`,
}));

function proxy(name: string, plan: Plan, { listeners }: Installation): Resource {
  const format = { type: "JSON", json: plan.logFields };
  const why = "Logs the labels. Name this in the Gateway's parametersRef.";
  return resource("EnvoyProxy", name, why, {
    // Otherwise it would replace the GatewayClass's settings, such as the kind of Service.
    mergeType: "StrategicMerge",
    filterOrder: listeners.length === 0 ? BEFORE_AUTHENTICATION : undefined,
    telemetry: { accessLog: { settings: [{ format, sinks: [{ type: "File", file: { path: "/dev/stdout" } }] }] } },
  });
}

function platformFor(policy: string, config: Config, installation: Installation): Platform {
  return {
    placement: BY_LABEL,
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

export function envoyGatewayResources(config: Config, installation: Installation): Resource[] {
  refuseUnsupportedKeys(config, "Envoy Gateway");
  const { gateway, namespace } = installation;
  const name = `${gateway}-waybill`;
  const unlabelled = unlabelledFilter(ownedRoutePrefixes(installation), (prefix) => `httproute/${namespace}/${prefix}`);
  const plan = planFor(config, platformFor(name, config, installation), [unlabelled]);
  const patch = patchPolicy(name, plan, config, installation);
  checkHostnames(config, installation);
  const refusal = `${name}-wrong-name`;
  const dialect = {
    outside,
    answer({ document }: Route): Reference {
      if (!document) return { ref: routeFilterRef(name), needs: [] };
      const own = kubernetesName(`${gateway}-document-${document}`);
      return { ref: routeFilterRef(own), needs: [documentFilter(own, document)] };
    },
    // A SecurityPolicy could check the name too, but a route obeys only one, and that one is the team's.
    nameMatching: { refusal: [routeFilterRef(refusal)], regexRewrite },
  };
  return distinct([
    ...extensionPolicy(name, plan, config, installation),
    ...patch,
    ...trafficPolicies(name, plan, installation),
    proxy(name, plan, installation),
    resource("HTTPRouteFilter", name, "For names that are not published.", { directResponse: { statusCode: 404 } }),
    resource("HTTPRouteFilter", refusal, "For a request that is not labelled with the name of its route's backend.", {
      directResponse: { statusCode: 403 },
    }),
    ...routeGroups(plan, installation).flatMap((group) => httpRoute(config, installation, group, dialect)),
  ]);
}
