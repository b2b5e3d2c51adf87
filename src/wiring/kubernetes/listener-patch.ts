// Envoy Gateway's own policies cannot say all that we need, and an older policy of the same kind displaces ours without
// a word. So an EnvoyPatchPolicy writes our filters into the listener. The EnvoyExtensionPolicy declares stand-ins for
// the two ext_proc filters, which bring their clusters and turn them on for our routes, and the patch swaps those.
import { precedesGuards, STRIP_FILTER } from "../../contract/filters.js";
import { LABEL_HEADERS } from "../../contract/labels.js";
import { type HttpFilter, MANAGER_FILTER, typed, typeUrl } from "../envoy-api.js";
import type { Filter, ProcessorName } from "../filters/filter.js";
import { type Value, withoutComments } from "../message.js";
import { type Plan, rankOf } from "../plan.js";
import { filterClusters } from "./backends.js";
import { type Installation, ROUTER_FILTER } from "./resource.js";

type Operation = {
  readonly op: "add" | "remove";
  readonly jsonPath?: string;
  readonly path?: string;
  readonly value?: Value;
};
type JsonPatch = { readonly type: string; readonly name: string; readonly operation: Operation };

/** Positions in the `extProc` list of the EnvoyExtensionPolicy. */
const POSITIONS: Readonly<Record<ProcessorName, number>> = { label: 0, gate: 1 };

/** What holds of each real filter, and not of its stand-in. */
const IS_REAL = "typed_config.processing_mode.request_trailer_mode == 'SEND'";
const IS_STAND_IN = "typed_config.processing_mode.request_trailer_mode != 'SEND'";

const MANAGERS = `$..filters[?(@.name == '${MANAGER_FILTER}')].typed_config`;
const ROUTERS = `$..http_filters[?(@.name == '${ROUTER_FILTER}')]`;

/** Runs a team's CORS policy ahead of the label stage, so that a page can read a refusal. It has no rules of its own. */
const CORS: HttpFilter = {
  name: "envoy.filters.http.cors",
  typed_config: typed("extensions.filters.http.cors.v3.Cors", {}),
};

const STRIP_EARLY = {
  name: STRIP_FILTER,
  typed_config: typed("extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation", {
    mutations: Object.values(LABEL_HEADERS).map((remove) => ({ remove })),
  }),
};

/** The cluster that Envoy Gateway makes for one entry of the EnvoyExtensionPolicy `policy`. */
export function policyCluster(policy: string, processor: ProcessorName, { namespace }: Installation): string {
  return `envoyextensionpolicy/${namespace}/${policy}/extproc/${POSITIONS[processor]}`;
}

/** What a ClientTrafficPolicy would set, and the error replies. */
function settings({ bufferLimit, replyMappers }: Plan): Operation[] {
  const onManager = (path: string, value: Value): Operation => ({ op: "add", jsonPath: MANAGERS, path, value });
  return [
    { op: "add", path: "/per_connection_buffer_limit_bytes", value: bufferLimit },
    onManager("http2_protocol_options/initial_stream_window_size", bufferLimit),
    onManager("early_header_mutation_extensions/-", STRIP_EARLY),
    { op: "add", jsonPath: ROUTERS, path: "typed_config/suppress_envoy_headers", value: false },
    ...(replyMappers.length > 0 ? [onManager("local_reply_config/mappers", withoutComments(replyMappers))] : []),
  ];
}

function filterOperations(policy: string, filters: readonly Filter[], installation: Installation): Operation[] {
  const named = ({ http, processor }: Filter): HttpFilter => ({
    ...withoutComments(http),
    name: processor ? `envoy.filters.http.ext_proc/${policyCluster(policy, processor, installation)}` : http.name,
  });
  const isEarly = (filter: Filter): boolean => precedesGuards(rankOf(filter));
  const first = [CORS, ...filters.filter(isEarly).map(named)];
  const last = filters.filter((filter) => !isEarly(filter)).map(named);
  const processors = filters.filter(({ processor }) => processor).map(named);

  const isAt = (filter: HttpFilter, position: number): string => {
    const place = `@.typed_config.http_filters[${position}]`;
    const isProcessor = processors.some(({ name }) => name === filter.name);
    return `${place}.name == '${filter.name}'${isProcessor ? ` && ${place}.${IS_REAL}` : ""}`;
  };
  // An operation that fails is skipped, so the stand-ins go only from a chain that has every real filter.
  const isWhole = [...first.map(isAt), ...last.map((filter, index) => isAt(filter, index - last.length - 1))];
  const patched = `$..filters[?(${isWhole.join(" && ")})].typed_config`;
  return [
    ...first.map(
      (value, index): Operation => ({ op: "add", jsonPath: MANAGERS, path: `http_filters/${index}`, value }),
    ),
    ...last.map((value): Operation => ({ op: "add", jsonPath: ROUTERS, value })),
    ...processors.map(
      ({ name }): Operation => ({
        op: "remove",
        jsonPath: `${patched}.http_filters[?(@.name == '${name}' && @.${IS_STAND_IN})]`,
      }),
    ),
  ];
}

export function listenerPatches(
  policy: string,
  plan: Plan,
  filters: readonly Filter[],
  installation: Installation,
): JsonPatch[] {
  const { gateway, namespace, listeners } = installation;
  const operations = [...settings(plan), ...filterOperations(policy, filters, installation)];
  return [
    ...filterClusters(plan, installation).map(
      (value): JsonPatch => ({
        type: typeUrl("config.cluster.v3.Cluster"),
        name: value.name,
        operation: { op: "add", path: "", value },
      }),
    ),
    ...listeners.flatMap((listener) =>
      operations.map((operation) => ({
        type: typeUrl("config.listener.v3.Listener"),
        name: `${namespace}/${gateway}/${listener}`,
        operation,
      })),
    ),
  ];
}
