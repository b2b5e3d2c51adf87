// What the label filter and the gate both need.

import { REQUESTS_PER_CONNECTION, RESETS_PER_CONNECTION } from "../../contract/limits.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { LABEL_PROCESSOR } from "../../contract/processors.js";
import type { Field } from "../field.js";
import type { Filter, Spot } from "../model.js";
import { namespacesOf, settingOf } from "../processors.js";
import type { Survey, Use } from "../survey.js";
import { type Check, switchedOn, when } from "./check.js";

const GRACEFUL_CLOSE = "envoy.reloadable_features.ext_proc_graceful_grpc_close";

function eachFilter(find: (filter: Filter) => Spot[]): Check["find"] {
  return ({ labels, gates }) => [...labels, ...gates].flatMap(({ filter }) => find(filter));
}

const clusterSetting = (filter: Filter): Field => settingOf(filter, "grpc_service").get("envoy_grpc.cluster_name");

export function clustersOf({ envoy }: Survey, uses: readonly Use[]): Field[] {
  const names = uses.flatMap(({ filter }) => clusterSetting(filter).texts);
  return [...new Set(names)].flatMap((name) => envoy.clusters.get(name) ?? []);
}

function missingClusters(survey: Survey): readonly Spot[] {
  const { clusters, hasAllClusters } = survey.envoy;
  return eachFilter((filter) => {
    const setting = clusterSetting(filter);
    const isMissing = hasAllClusters && setting.text !== undefined && !clusters.has(setting.text);
    return when(isMissing, setting, `cluster_name: ${JSON.stringify(setting.text)}`);
  })(survey);
}

/** The HTTP options of a cluster, in their present place and their older one. */
function httpOptions(cluster: Field, ...paths: string[]): Field | undefined {
  const typed = cluster.get("typed_extension_protocol_options").values.map((each) => each.unpack().config);
  return [...typed, cluster].flatMap((options) => paths.map((path) => options.get(path))).find(({ isSet }) => isSet);
}

function lacksHttp2(cluster: Field): Spot[] {
  const places = ["explicit_http_config.http2_protocol_options", "http2_protocol_options"];
  const options = httpOptions(cluster, ...places, "auto_config", "use_downstream_protocol_config");
  return when(!options, cluster, "http2_protocol_options: unset");
}

function keepsConnections(cluster: Field): Spot[] {
  const key = "max_requests_per_connection";
  const most = httpOptions(cluster, `common_http_protocol_options.${key}`, key)?.number;
  return when(!most || most > RESETS_PER_CONNECTION, cluster, `${key}: ${most ?? "unset"}`);
}

function closesGracefully({ envoy }: Survey): boolean {
  return envoy.runtime.some((layer) => layer.entry(GRACEFUL_CLOSE).or(layer.get(GRACEFUL_CLOSE)).flag);
}

export const PROCESSOR_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "failure_mode_allow",
    harm: "While Waybill is down or slow, requests go on unchecked, with whatever labels the client wrote.",
    fix: "Set failure_mode_allow: false.",
    find: eachFilter((filter) => switchedOn(filter, "failure_mode_allow")),
  },
  {
    level: "error",
    code: "observability_mode",
    harm: "Envoy ignores Waybill's replies, so nothing is labelled, stripped or refused.",
    fix: "Remove observability_mode. To try Waybill on live traffic, give an agent or server mode: observe.",
    find: eachFilter((filter) => switchedOn(filter, "observability_mode")),
  },
  {
    level: "error",
    code: "cluster_missing",
    harm: "Envoy has no such cluster, so it cannot call Waybill, and every request in scope fails.",
    fix: "Add the cluster. On Kubernetes, check that --waybill names Waybill's Service, and apply the wiring again.",
    find: missingClusters,
  },
  {
    level: "error",
    code: "cluster_not_http2",
    harm: "Envoy cannot call Waybill over HTTP/1, so every request in scope fails.",
    fix: "Give the cluster HttpProtocolOptions with explicit_http_config: { http2_protocol_options: {} }.",
    find: (survey) => clustersOf(survey, [...survey.labels, ...survey.gates]).flatMap(lacksHttp2),
  },
  {
    level: "warning",
    code: "conditional_filter",
    harm: "A request for which the matcher skips the filter goes on unchecked. The matcher itself was not examined.",
    fix: "Take the filter out of the matcher, and turn it off by route.",
    find: eachFilter(({ conditional, config }) => when(conditional, config, "ExtensionWithMatcher")),
  },
  {
    level: "warning",
    code: "refusals_disabled",
    harm: "Envoy drops Waybill's refusals, so a client is not told what to change.",
    fix: "Remove disable_immediate_response.",
    find: eachFilter((filter) => switchedOn(filter, "disable_immediate_response")),
  },
  {
    level: "warning",
    code: "metadata_dropped",
    harm: "The route's list replaces the filter's, so logs and rules find no labels in the metadata.",
    fix: `Add ${METADATA_NAMESPACE} to the route's receiving_namespaces.untyped.`,
    find: eachFilter((filter) => {
      const received = namespacesOf(filter, "receiving");
      return when(!received.texts.includes(METADATA_NAMESPACE), received, "metadata_options.receiving_namespaces");
    }),
  },
  {
    level: "warning",
    code: "message_timeout",
    harm: "A large body, a new connection or a busy moment ends in 504.",
    fix: `Set message_timeout: ${LABEL_PROCESSOR.messageTimeout}.`,
    find: eachFilter(({ config }) => {
      const seconds = config.get("message_timeout").seconds ?? 0.2;
      return when(seconds < 1, config, `message_timeout: ${seconds}s`);
    }),
  },
  {
    level: "warning",
    code: "goaway",
    harm: `Before Node 22.10, Waybill sends GOAWAY after about ${RESETS_PER_CONNECTION} requests, and calls in flight get a 5xx.`,
    fix: `Set common_http_protocol_options.max_requests_per_connection: ${REQUESTS_PER_CONNECTION} on the cluster.`,
    find: (survey) =>
      closesGracefully(survey) ? [] : clustersOf(survey, [...survey.labels, ...survey.gates]).flatMap(keepsConnections),
  },
];
