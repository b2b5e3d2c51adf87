// Limits and retries that fail a sound call or run it twice, and limits that are missing.
import { STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { SHEDDING } from "../../wiring/envoy/overload.js";
import { BY_LABEL } from "../../wiring/placement/by-label.js";
import type { Field } from "../field.js";
import type { Route, Spot } from "../model.js";
import { platformOf } from "../printed.js";
import { carriesCalls, type Survey, type Use } from "../survey.js";
import { type Check, when } from "./check.js";

const MEBIBYTE = 2 ** 20;
const ENVOY_IDLE_SECONDS = 300;
/** After these the backend has not seen the request. */
const SAFE_RETRIES = new Set(["", "connect-failure", "refused-stream", "reset-before-request"]);

interface Limit {
  readonly owner: Field;
  readonly key: string;
  /** What Envoy uses when the key is not set. */
  readonly byDefault: number;
}

function limit(owner: Field, key: string, byDefault = 0): Limit {
  return { owner, key, byDefault };
}

function bodyLimits({ chain: { listener, manager }, route, earlier }: Use): Limit[] {
  const buffer = earlier.findLast(({ type }) => type === "Buffer");
  const buffered = buffer && limit(buffer.overrides[0]?.get("buffer") ?? buffer.config, "max_request_bytes");
  if (buffered && !buffer.conditional) return [buffered];
  const level = route?.levels.find((each) => each.get("request_body_buffer_limit").isSet);
  if (level && !buffered) return [limit(level, "request_body_buffer_limit")];
  // The printed filter runs only on large bodies, and not on those of HTTP/2 that declare no length.
  const http1 = buffered ?? limit(listener, "per_connection_buffer_limit_bytes", MEBIBYTE);
  const http2 = limit(manager, "http2_protocol_options.initial_stream_window_size", 16 * MEBIBYTE);
  const codec = manager.get("codec_type").choice(["AUTO", "HTTP1", "HTTP2", "HTTP3"]);
  return { AUTO: [http1, http2], HTTP1: [http1], HTTP2: [http2] }[codec] ?? [];
}

function smallBuffers(use: Use, maxBodyBytes: number): Spot[] {
  return bodyLimits(use).flatMap(({ owner, key, byDefault }) => {
    const bytes = owner.get(key).number ?? byDefault;
    return when(bytes < maxBodyBytes, owner, `${key}: ${bytes}, under maxBodyBytes: ${maxBodyBytes}`);
  });
}

/** The timeout that applies, if it is on and under `enough`. The route's own wins over the connection manager's. */
function shortTimeout(enough: number, own: Limit, wider?: Limit): Spot[] {
  const { owner, key, byDefault } = [own, wider].find((each) => each?.owner.get(each.key).isSet) ?? own;
  const seconds = owner.get(key).seconds ?? byDefault;
  return when(seconds > 0 && seconds < enough, owner, `${key}: ${seconds}s`);
}

function deadlines({ action, chain }: Route): Spot[] {
  const enough = Number.parseFloat(STREAM_IDLE_TIMEOUT);
  return [
    ...shortTimeout(enough, limit(action, "timeout", 15)),
    ...shortTimeout(
      enough,
      limit(action, "max_stream_duration.max_stream_duration"),
      limit(chain.manager, "common_http_protocol_options.max_stream_duration"),
    ),
  ];
}

function retries({ action, levels }: Route): Spot[] {
  const policy = [action, ...levels].map((level) => level.get("retry_policy")).find(({ isSet }) => isSet);
  if (!policy || policy.get("num_retries").number === 0) return [];
  const unsafe = (policy.get("retry_on").text ?? "").split(",").filter((each) => !SAFE_RETRIES.has(each.trim()));
  return when(unsafe.length > 0, policy, `retry_policy.retry_on: ${JSON.stringify(unsafe.join())}`);
}

/** Istio and Envoy Gateway write their own bootstrap, which printing our config again would not change. */
function missingBounds({ envoy: { overload }, labels }: Survey): Spot[] {
  if (!overload || labels.every(({ filter }) => platformOf(filter).placement === BY_LABEL)) return [];
  const listed = ["actions", "loadshed_points"].flatMap((list) => overload.get(list).items.map(({ name }) => name));
  const missing = Object.values(SHEDDING).filter((name) => !listed.includes(name));
  return when(missing.length > 0, { where: "bootstrap" }, `overload_manager lacks ${missing.join(" and ")}`);
}

function eachRoute(find: (route: Route) => Spot[]): Check["find"] {
  return ({ labelled }) => labelled.filter(carriesCalls).flatMap(find);
}

export const LIMIT_CHECKS: readonly Check[] = [
  {
    level: "warning",
    code: "buffer_limit",
    harm: "A body that Waybill allows gets Envoy's bare 413.",
    fix: "Raise the limit to 1 MiB above maxBodyBytes, or lower maxBodyBytes.",
    find: ({ labels, config }) => labels.flatMap((use) => smallBuffers(use, config.maxBodyBytes)),
  },
  {
    level: "warning",
    code: "unbounded_memory",
    harm: "Envoy buffers a body before it checks the token, so anyone can fill its memory with unfinished uploads.",
    fix: "Add the overload_manager, as waybill envoy-config prints it.",
    find: missingBounds,
  },
  {
    level: "warning",
    code: "stream_timeout",
    harm: "The timeout runs to the end of the response, so it cuts every longer stream.",
    fix: "Set it to 0s, and let idle_timeout end streams that have gone silent.",
    find: eachRoute(deadlines),
  },
  {
    level: "warning",
    code: "idle_timeout",
    harm: "A stream or a slow tool call that stays silent for this long is cut.",
    fix: `Set idle_timeout: ${STREAM_IDLE_TIMEOUT} on the route.`,
    find: eachRoute(({ action, chain }) =>
      shortTimeout(ENVOY_IDLE_SECONDS, limit(action, "idle_timeout"), limit(chain.manager, "stream_idle_timeout")),
    ),
  },
  {
    level: "warning",
    code: "retry_policy",
    harm: "A call that was allowed and counted once can run several times.",
    fix: "Retry only on connect-failure, refused-stream and reset-before-request.",
    find: eachRoute(retries),
  },
];
