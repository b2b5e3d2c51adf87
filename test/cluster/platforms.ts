// The Gateway `edge/agents`, on a real control plane and real Envoy.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { envoyBinary, Program, scratchFile, scratchPath, until } from "../harness/processes.js";
import { AS_ADMIN, apply, endpoints, get, kubectl, object, podAddress, run, tool } from "./kubernetes.js";

export const PLATFORM = process.env.ISTIOD ? "istio" : "envoy-gateway";
export const GATEWAY_API = "gateway.networking.k8s.io";
export const EG = "gateway.envoyproxy.io/v1alpha1";
export const GATEWAY_URL = "http://127.0.0.1:8800";
/** A second listener, which no patch names. */
export const OTHER_PORT_URL = "http://127.0.0.1:8801";
export const ENVOY_ADMIN = "http://127.0.0.1:19900";

const SYSTEM = "envoy-gateway-system";
const listeners = [8800, 8801].map((port, index) => ({ name: ["http", "other"][index], protocol: "HTTP", port }));
const gateway = (spec) => object(`${GATEWAY_API}/v1`, "Gateway", "edge/agents", { spec: { listeners, ...spec } });
const install = (path) => kubectl(`apply --server-side -R -f ${path}`);

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchPath("volume");
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

async function secretFolder(name) {
  const { data } = await get(`-n ${SYSTEM} secret ${name}`);
  return folderOf(Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64")])));
}

async function startProxy(bootstrap: string, ...args: string[]) {
  const flags = "--concurrency 1 --disable-hot-restart --file-flush-interval-msec 10 --drain-time-s 5 -l info";
  const command = [envoyBinary(), "-c", scratchFile("envoy.yaml", bootstrap), ...flags.split(" "), ...args];
  // Envoy Gateway logs to /dev/stdout, which cannot be opened if it is a socket, as Node makes it.
  const envoy = new Program("bash", ["-c", 'exec "$@" > >(cat)', "bash", ...command]);
  await envoy.wait("it had its first config", () => envoy.text.includes("starting workers"));
  return envoy;
}

async function startEnvoyGateway() {
  const binary = join(process.env.ENVOY_GATEWAY, "envoy-gateway");
  await install(join(process.env.ENVOY_GATEWAY, "crds"));
  await apply(object("v1", "Namespace", SYSTEM));
  await run(binary, ["certgen", "--disable-topology-injector"]);
  const kubernetes = { leaderElection: { disable: true }, proxyTopologyInjector: { disabled: true } };
  const controllerName = "gateway.envoyproxy.io/gatewayclass-controller";
  const settings = object(EG, "EnvoyGateway", "", {
    metadata: undefined,
    gateway: { controllerName },
    provider: { type: "Kubernetes", kubernetes },
    extensionApis: { enableEnvoyPatchPolicy: true, enableBackend: true },
  });
  const file = scratchFile("envoy-gateway.yaml", JSON.stringify(settings));
  // It reads its certificates from /certs, so it gets a root of its own.
  const shared = ["/usr", "/lib", "/lib64", binary, file, AS_ADMIN.KUBECONFIG].flatMap((at) => [
    "--ro-bind-try",
    at,
    at,
  ]);
  const root = [
    "--die-with-parent",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    ...shared,
    "--ro-bind",
    await secretFolder("envoy-gateway"),
    "/certs",
  ];
  const controlPlane = new Program(tool("bwrap"), [...root, binary, "server", "--config-path", file], AS_ADMIN);

  await controlPlane.wait("it watched the cluster", () => controlPlane.text.includes("Starting workers"));

  const provider = {
    type: "Kubernetes",
    kubernetes: { envoyService: { type: "ClusterIP" }, envoyDeployment: { replicas: 3 } },
  };
  const proxy = { group: "gateway.envoyproxy.io", kind: "EnvoyProxy" };
  await apply(
    object(EG, "EnvoyProxy", `${SYSTEM}/class`, { spec: { provider } }),
    object(`${GATEWAY_API}/v1`, "GatewayClass", "eg", {
      spec: { controllerName, parametersRef: { ...proxy, name: "class", namespace: SYSTEM } },
    }),
    gateway({ gatewayClassName: "eg" }),
  );
  const deployment = await until("Envoy's Deployment", async () => (await get(`-n ${SYSTEM} deploy`)).items[0], 90_000);
  const { args } = deployment.spec.template.spec.containers.find(({ name }) => name === "envoy");
  const { data } = await get(`-n ${SYSTEM} configmap ${deployment.metadata.name}`);
  const certs = await secretFolder("envoy");
  const sds = folderOf(
    Object.fromEntries(Object.entries(data).map(([key, text]) => [key, text.replaceAll("/certs", certs)])),
  );
  const bootstrap = args[args.indexOf("--config-yaml") + 1]
    // Envoy Gateway has ports 19000 and 19001 here.
    .replaceAll(/\b1900(\d)\b/g, "1990$1")
    .replaceAll("/sds/", `${sds}/`)
    .replace(/address: envoy-gateway\S*/, "address: 127.0.0.1")
    .replaceAll(/\$\(\w+\)/g, "");
  const envoy = await startProxy(
    JSON.stringify(parse(bootstrap)),
    "--service-cluster",
    "edge/agents",
    "--service-node",
    "envoy",
  );
  const infrastructure = { parametersRef: { ...proxy, name: "agents-waybill" } };
  return { controlPlane, envoy, adopt: () => apply(gateway({ gatewayClassName: "eg", infrastructure })) };
}

/** Plain Envoy lacks Istio's own extensions, so they are off. */
async function startIstio() {
  await install(join(process.env.ENVOY_GATEWAY, "crds/gatewayapi-crds.yaml"));
  await install(process.env.ISTIO_CRDS);
  await apply(object("v1", "Namespace", "istio-system"));
  const mesh = scratchFile(
    "mesh",
    "{ enableAutoMtls: false, defaultProviders: { metrics: [] }, enableTracing: false }",
  );
  const args = ["discovery", "--kubeconfig", AS_ADMIN.KUBECONFIG, "--meshConfig", mesh, "--httpsAddr", ""];
  const env = {
    PILOT_ENABLE_METADATA_EXCHANGE: "false",
    PILOT_ENABLE_ALPN_FILTER: "false",
    PILOT_ENABLE_GATEWAY_API_DEPLOYMENT_CONTROLLER: "false",
    PILOT_FILTER_GATEWAY_CLUSTER_CONFIG: "true",
    CLOUD_PLATFORM: "none",
  };
  const controlPlane = new Program(process.env.ISTIOD, args, env, { cwd: folderOf({}) });
  const address = podAddress();
  const labels = { [`${GATEWAY_API}/gateway-name`]: "agents" };
  const ports = listeners.map(({ name, port }) => ({ name, port }));
  await apply(
    object(`${GATEWAY_API}/v1`, "GatewayClass", "istio", { spec: { controllerName: "istio.io/gateway-controller" } }),
    object("v1", "Service", "edge/agents-istio", { spec: { ports, selector: labels } }),
    endpoints("edge/agents-istio", [address], { http: 8800, other: 8801 }),
    gateway({ gatewayClassName: "istio" }),
  );
  const at = (port_value) => ({ socket_address: { address: "127.0.0.1", port_value } });
  const fromIstiod = { ads: {}, resource_api_version: "V3", initial_fetch_timeout: "0s" };
  const metadata = { NAMESPACE: "edge", LABELS: labels, CLUSTER_ID: "Kubernetes", ISTIO_VERSION: "1.32.0" };
  const load_assignment = {
    cluster_name: "xds",
    endpoints: [{ lb_endpoints: [{ endpoint: { address: at(15010) } }] }],
  };
  const bootstrap = {
    node: { id: `router~${address}~agents.edge~edge.svc.cluster.local`, cluster: "agents.edge", metadata },
    admin: { address: at(19900) },
    dynamic_resources: {
      ads_config: { api_type: "GRPC", grpc_services: [{ envoy_grpc: { cluster_name: "xds" } }] },
      cds_config: fromIstiod,
      lds_config: fromIstiod,
    },
    static_resources: { clusters: [{ name: "xds", http2_protocol_options: {}, load_assignment }] },
  };
  await until("istiod", () => controlPlane.text.includes("starting gRPC discovery service"), 90_000);
  return { controlPlane, envoy: await startProxy(JSON.stringify(bootstrap)), adopt: async () => {} };
}

/** `adopt` makes the Gateway use the wiring's EnvoyProxy, once that exists. */
export async function startGateway() {
  await apply(object("v1", "Namespace", "edge"));
  return PLATFORM === "istio" ? startIstio() : startEnvoyGateway();
}
