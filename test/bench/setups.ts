// What is measured: one Envoy for each set-up, all in front of the same backend.
import { parse, stringify } from "yaml";
import { withoutNameCheck } from "../doctor/parts.js";
import { ANY_PORT, envoyConfig, Program, ROOT, scratchFile, startEnvoy, startWaybill } from "../harness/processes.js";
import { partsOf } from "../support/stack.js";

const filter = (name, type, settings) => ({
  name: `envoy.filters.http.${name}`,
  typed_config: { "@type": `type.googleapis.com/envoy.extensions.filters.http.${name}.v3.${type}`, ...settings },
});

/** The generated config, less what is the same cost for every set-up. */
export function startProxy(args, change = (_) => {}) {
  const parts = partsOf(parse(envoyConfig(args)));
  delete parts.manager.access_log;
  delete parts.clusters[0].health_checks;
  // Only Waybill writes the metadata that this rule reads.
  withoutNameCheck(parts);
  change(parts);
  return startEnvoy(JSON.stringify(parts.bootstrap));
}

const inPlaceOfWaybill =
  (...filters) =>
  ({ manager }) =>
    manager.http_filters.splice(1, 1, ...filters);

/** Another Envoy, which reads the whole body and answers 200. */
export function startSink(reply = "{}") {
  return startProxy([], (parts) => {
    inPlaceOfWaybill(filter("buffer", "Buffer", { max_request_bytes: 2 ** 25 }))(parts);
    const response_headers_to_add = [{ header: { key: "content-type", value: "application/json" } }];
    parts.routes.unshift({
      match: { prefix: "/" },
      response_headers_to_add,
      direct_response: { status: 200, body: { inline_string: reply } },
    });
  });
}

/** Envoy's own filters write metadata only, so a second filter copies the method into a header. */
function native(name, type, settings) {
  const header = { key: "x-method", value: `%DYNAMIC_METADATA(envoy.filters.http.${name}:method)%` };
  const copy = filter("header_mutation", "HeaderMutation", {
    mutations: { request_mutations: [{ append: { header } }] },
  });
  return inPlaceOfWaybill(filter(name, type, { max_request_body_size: 0, ...settings }), copy);
}

/** `make bench` builds it. */
const RELEASE = `${ROOT}.tools/release-fb6f059/dist/cli/main.js`;

/** `make bench` sets the options that today's image has. The release's had none. */
const NO_OPTIONS = { NODE_OPTIONS: "", MALLOC_ARENA_MAX: "" };

async function startProcessor(...args) {
  const env = { ...NO_OPTIONS, WAYBILL_LISTEN: ANY_PORT, WAYBILL_ADMIN: ANY_PORT };
  const program = new Program(process.execPath, args, env);
  return Object.assign(program, await program.line({ msg: "ready" }));
}

export async function startSetups(peer) {
  const sink = await startSink();
  const servers = { bench: { url: `${sink.url}/mcp`, tools: { get_deploy: "read" } } };
  const config = ["--config", scratchFile("waybill.yaml", stringify({ mcp: { servers } }))];
  const processor = (name, { listen, child }) => ({ name, pid: child.pid, args: [...config, "--waybill", listen] });
  const setups = [
    { name: "Envoy alone", change: inPlaceOfWaybill() },
    { name: "Native a2a filter", change: native("a2a", "A2a", { traffic_mode: "REJECT" }), method: "SendMessage" },
    {
      name: "Native mcp filter",
      change: native("mcp", "Mcp", { traffic_mode: "REJECT_NO_MCP", reject_duplicate_keys: true }),
    },
    processor("Floor", await startProcessor(`${ROOT}test/bench/floor.mjs`)),
    processor("Release", await startProcessor(RELEASE, "serve", ...config)),
    processor("Waybill", await startWaybill(config)),
    processor("Waybill, no options", await startWaybill(config, NO_OPTIONS)),
    ...(peer.address ? [processor("Peer", { listen: peer.address, child: { pid: peer.pid } })] : []),
  ];
  return Promise.all(
    setups.map(async (each) => ({ ...each, envoy: await startProxy(each.args ?? config, each.change) })),
  );
}
