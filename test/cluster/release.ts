// The chart, installed with Helm, and its pods as processes.
import { renameSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect, vi } from "vitest";
import { Program, scratchFile, scratchPath, WAYBILL } from "../harness/processes.js";
import { send } from "../support/http.js";
import { GATEWAY, startSigner } from "../support/tokens.js";
import { apply, endpoints, get, kubeconfig, kubectl, podAddress, relay, run, tool } from "./kubernetes.js";
import { GATEWAY_URL } from "./platforms.js";

export const HOST = new URL(GATEWAY).host;
export const GATE = { listen: "0.0.0.0:9004", meshTls: true };

/** Like `expect.poll`, which hooks may not call. A control plane takes its time. */
export function eventually(look) {
  const waiting = (matcher) => (expected) =>
    vi.waitFor(async () => expect(await look())[matcher](expected), { timeout: 40_000, interval: 200 });
  return Object.fromEntries(["toBe", "toEqual", "toMatch", "toContain"].map((matcher) => [matcher, waiting(matcher)]));
}

export async function startIssuer() {
  const signer = await startSigner();
  relay("issuer.edge.svc", signer.url);
  const auth = { issuer: signer.url, jwks: "http://issuer.edge.svc:7000/jwks" };
  /** Unless the claims have an `aud`, it is the URL that is called. */
  async function call(claims, request, origin = GATEWAY_URL) {
    const token = claims && (await signer.bearer(request.path, { sub: "someone", ...claims }));
    const headers = { ...token, ...request.headers };
    const reply = await send(origin, { host: HOST, ...request, headers }).catch(() => ({ status: 0, body: "" }));
    return { ...reply, json: reply.body.startsWith("{") ? JSON.parse(reply.body) : undefined };
  }
  return { signer, auth, call };
}

export async function helm(config, values = {}) {
  const file = scratchFile("values.json", JSON.stringify({ config: JSON.stringify(config), ...values }));
  await run(tool("helm"), ["upgrade", "--install", "waybill", "deploy/chart", "-n", "edge", "--values", file]);
}

const pods = new Set<Pod>();

async function publishEndpoints() {
  const { spec } = await get("-n edge service waybill");
  const ports = Object.fromEntries(spec.ports.map(({ name, port }) => [name, port]));
  const addresses = [...pods].filter(({ isReady }) => isReady).map(({ address }) => address);
  await apply(endpoints("edge/waybill", addresses, ports));
}

/** The pods share one network here, so each listens on its own address in place of 0.0.0.0. */
export class Pod {
  readonly address = podAddress();
  readonly file = scratchPath("waybill.yaml");
  program: Program;
  isReady = false;

  /** What the kubelet does before it starts the container. */
  async prepare() {
    await this.mountConfig();
    const { serviceAccountName } = (await get("-n edge deploy waybill")).spec.template.spec;
    const token = serviceAccountName && (await kubectl(`create token -n edge ${serviceAccountName}`));
    return { KUBECONFIG: token && kubeconfig(token.trim()) };
  }

  start(env) {
    const addresses = { WAYBILL_LISTEN: `${this.address}:9002`, WAYBILL_ADMIN: `${this.address}:9090` };
    this.program = new Program(process.execPath, [WAYBILL, "serve", "--config", this.file], { ...addresses, ...env });
    pods.add(this);
  }

  async join() {
    await eventually(() => this.admin("/readyz")).toBe("ready\n");
    this.isReady = true;
    await publishEndpoints();
  }

  admin(path: string) {
    return fetch(`http://${this.address}:9090${path}`).then(
      (reply) => reply.text(),
      () => this.program.text,
    );
  }

  async mountConfig() {
    const { data } = await get("-n edge configmap waybill");
    writeFileSync(`${this.file}.new`, data["waybill.yaml"].replaceAll("0.0.0.0", this.address));
    renameSync(`${this.file}.new`, this.file);
  }

  /** Kubernetes signals the pod and withdraws its endpoint at the same time. After a crash it notices later. */
  async stop(signal: NodeJS.Signals) {
    pods.delete(this);
    const noticed = setTimeout(signal === "SIGKILL" ? 1500 : 0).then(publishEndpoints);
    await Promise.all([this.program.stop(signal), noticed]);
  }
}

export async function startPod() {
  const pod = new Pod();
  pod.start(await pod.prepare());
  await pod.join();
  return pod;
}
