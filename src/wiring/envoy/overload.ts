// Envoy's overload manager. A body is buffered before its token is checked, so anyone could otherwise fill the memory.
import type { YAMLMap } from "yaml";
import { CONNECTIONS } from "../../contract/limits.js";
import { typed } from "../envoy-api.js";
import { commented, type Message, withFieldComments } from "../message.js";
import type { Plan } from "../plan.js";
import { listAt, mapAt, nameOf } from "../yaml-tree.js";
import type { RouteConfig } from "./route-config.js";

const MEBIBYTE = 2 ** 20;
const HEAP = "envoy.resource_monitors.fixed_heap";

/** How Envoy drops uploads in each protocol. */
export const SHEDDING = {
  http1: "envoy.load_shed_points.http1_server_abort_dispatch",
  http2: "envoy.overload_actions.reset_high_memory_stream",
};

/**
 * Shares of the bound. HTTP/2 streams go first, since only there can Envoy pick those that hold the most. It counts
 * all that hold over 8 MiB as equal, and resets them together.
 */
const RESETS_FROM = 0.6;
const ABORTS_FROM = 0.75;
const REFUSES_FROM = 0.95;

/**
 * What a loaded config keeps on the heap, rounded up from measurements. Parsing a large YAML file takes far more, but
 * that is free again before the first request. Each https cluster has its own copy of the authorities.
 */
const HEAP_FOR = { byteOfRoutes: 12, http: 64 * 1024, https: 1.4 * MEBIBYTE };
/** The bound goes up in steps, each for a config twice as large, so that it seldom changes. This fits the first. */
const SMALL_CONFIG = 128 * MEBIBYTE;
const STEPS = 12;
/** A body takes about twice its size, and must not reach the share at which streams are reset. */
const ROOM_FOR_HELD_BYTE = 4;

/** The first has room for eight of the largest bodies at once. Each also suits the configs of the step above it. */
function heapSteps({ bufferLimit }: Plan): number[] {
  const forCalls = Math.max(768 * MEBIBYTE, 32 * bufferLimit);
  return Array.from({ length: STEPS }, (_, step) => forCalls + 3 * SMALL_CONFIG * (2 ** step - 1));
}

function heapBound(plan: Plan, routes: RouteConfig): number {
  const clusters = plan.backends.map(({ url }) => (url.protocol === "https:" ? HEAP_FOR.https : HEAP_FOR.http));
  const held = clusters.reduce((sum, each) => sum + each, JSON.stringify(routes).length * HEAP_FOR.byteOfRoutes);
  const suits = (bound: number, step: number): boolean =>
    held <= SMALL_CONFIG * 2 ** step && held + ROOM_FOR_HELD_BYTE * plan.maxHeldBytes <= bound;
  return heapSteps(plan).reduceRight((larger, bound, step) => (suits(bound, step) ? bound : larger));
}

const from = (value: number): Message[] => [{ name: HEAP, threshold: { value } }];

function between(scaling_threshold: number, saturation_threshold: number): Message[] {
  return [{ name: HEAP, scaled: { scaling_threshold, saturation_threshold } }];
}

export function overloadManager(plan: Plan, routes: RouteConfig): Message {
  const heap = typed("extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig", {
    max_heap_size_bytes: heapBound(plan, routes),
  });
  const connections = typed("extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig", {
    max_active_downstream_connections: CONNECTIONS,
  });
  return {
    refresh_interval: "0.05s",
    resource_monitors: [
      {
        name: HEAP,
        typed_config: withFieldComments(heap, {
          max_heap_size_bytes: "Give Envoy this much memory, and 256 MiB more. Raise it for over 5,000 open streams.",
        }),
      },
      { name: "envoy.resource_monitors.global_downstream_max_connections", typed_config: connections },
    ],
    buffer_factory_config: { minimum_account_to_track_power_of_two: 16 },
    actions: [
      { name: "envoy.overload_actions.shrink_heap", triggers: from(RESETS_FROM) },
      commented("Resets the HTTP/2 streams that hold the most. An idle stream holds nothing.", {
        name: SHEDDING.http2,
        triggers: between(RESETS_FROM, ABORTS_FROM),
      }),
      { name: "envoy.overload_actions.stop_accepting_requests", triggers: from(REFUSES_FROM) },
    ],
    loadshed_points: [
      commented("Each read from an HTTP/1 client may end its request, so large uploads go first.", {
        name: SHEDDING.http1,
        triggers: between(ABORTS_FROM, REFUSES_FROM),
      }),
      { name: "envoy.load_shed_points.tcp_listener_accept", triggers: from(1) },
    ],
  };
}

/**
 * Only a restart changes the bound. So this gives the bootstrap that of the Envoy that runs, if it suits the config
 * too. `isRunning` looks at the bootstrap as it then is. A bound from a recipe stays as it was written.
 */
export function keepHeapBound(bootstrap: YAMLMap, plan: Plan, isRunning: () => boolean): void {
  const monitor = listAt(bootstrap, "overload_manager", "resource_monitors").items.find(
    (each) => nameOf(each) === HEAP,
  );
  const settings = mapAt(monitor as YAMLMap, "typed_config");
  const own = Number(settings.get("max_heap_size_bytes"));
  const steps = heapSteps(plan);
  if (!steps.includes(own)) return;
  for (const bound of steps.slice(Math.max(0, steps.indexOf(own) - 1))) {
    settings.set("max_heap_size_bytes", bound);
    if (isRunning()) return;
  }
  settings.set("max_heap_size_bytes", own);
}
