// A real API server on etcd. There is no kubelet, so the test starts what a pod would run, and writes its endpoints.
import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { appendFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { Program, ROOT, scratchFile, scratchPath, until } from "../harness/processes.js";

if (!process.env.WAYBILL_ISOLATED) throw new Error("These tests take fixed ports. Run them with make cluster-test.");

export const tool = (name) => join(process.env.CLUSTER_BIN, name);

export function kubeconfig(token: string) {
  return scratchFile(
    "kubeconfig",
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: "https://127.0.0.1:6443", "insecure-skip-tls-verify": true } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    }),
  );
}

export const AS_ADMIN = { KUBECONFIG: kubeconfig("admin"), KUBECACHEDIR: scratchPath("kube-cache") };

export async function run(command: string, args: string[], input = "", env = {}): Promise<string> {
  const options = { cwd: ROOT, env: { ...process.env, ...AS_ADMIN, ...env }, maxBuffer: 2 ** 26 };
  const running = promisify(execFile)(command, args, options);
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

export const kubectl = (args: string, input?: string) => run(tool("kubectl"), args.split(" "), input);
export const get = async (what: string) => JSON.parse(await kubectl(`get ${what} -o json`));
const asList = (items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
export const apply = (...items) => kubectl("apply -f -", asList(items));
export const remove = (...items) => kubectl("delete --ignore-not-found --wait=false -f -", asList(items));

/** `at` is NAMESPACE/NAME, or a name alone. */
export function object(apiVersion: string, kind: string, at: string, fields = {}, labels?) {
  const [name, namespace] = at.split("/").reverse();
  return { apiVersion, kind, metadata: { name, namespace, labels }, ...fields };
}

export async function startKubernetes() {
  new Program(tool("etcd"), ["--data-dir", scratchPath("etcd"), "--unsafe-no-fsync", "--log-level", "error"]);
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = scratchFile("accounts.pem", privateKey.export({ type: "pkcs1", format: "pem" }));
  const flags = {
    "etcd-servers": "http://127.0.0.1:2379",
    "cert-dir": scratchPath("certs"),
    "advertise-address": "10.0.0.1",
    "service-cluster-ip-range": "10.96.0.0/16",
    "endpoint-reconciler-type": "none",
    "authorization-mode": "RBAC",
    "token-auth-file": scratchFile("tokens.csv", "admin,admin,admin,system:masters\n"),
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
  };
  let server: Program;
  async function start() {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    server = new Program(tool("kube-apiserver"), args);
    await server.wait("it served", () => server.text.includes("Serving securely"));
    await until("the API server", () => kubectl("get --raw /readyz").catch(() => false), 90_000);
  }
  await start();
  return { start, stop: () => server.stop() };
}

let pods = 0;
export const podAddress = () => `10.1.0.${++pods}`;

/** `ports` has each port's number by its name. */
export function endpoints(at: string, addresses: string[], ports: Record<string, number>) {
  const fields = {
    addressType: "IPv4",
    endpoints: addresses.map((address) => ({ addresses: [address], conditions: { ready: true } })),
    ports: Object.entries(ports).map(([name, port]) => ({ name, port, protocol: "TCP" })),
  };
  return object("discovery.k8s.io/v1", "EndpointSlice", at, fields, { "kubernetes.io/service-name": at.split("/")[1] });
}

/** Gives a server on loopback a pod's address, and a name in DNS. */
export function relay(host: string, url: string): string {
  const address = podAddress();
  const server = createServer({ noDelay: true }, (client) => {
    const backend = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    client.on("error", () => backend.destroy()).pipe(backend);
    backend.on("error", () => client.destroy()).pipe(client);
  });
  server.listen(7000, address).unref();
  appendFileSync("/etc/hosts", `${address} ${host}\n`);
  return address;
}

/** Makes that server the Service NAMESPACE/NAME, on port 7000. */
export async function expose(at: string, url: string, appProtocol = "http") {
  const address = relay(`${at.split("/").reverse().join(".")}.svc`, url);
  const service = object("v1", "Service", at, { spec: { ports: [{ name: "main", port: 7000, appProtocol }] } });
  await apply(service, endpoints(at, [address], { main: 7000 }));
}
