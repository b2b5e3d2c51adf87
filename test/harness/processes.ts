// Starts the real programs on free loopback ports, for the demo and the tests.
import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WAYBILL = join(ROOT, "dist/cli/main.js");
export const ANY_PORT = "127.0.0.1:0";

export type LogLine = Record<string, unknown>;

const scratch = mkdtempSync(join(tmpdir(), "waybill-"));
const running = new Set<ChildProcess>();
let files = 0;

/** Ends whatever is still running, and removes the scratch files. */
export function cleanUp(): void {
  for (const child of running) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
}
process.on("exit", cleanUp);

/** A signal would otherwise skip the clean-up. */
export function exitOnSignal(): void {
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
}

export function scratchPath(name: string): string {
  return join(scratch, `${++files}-${name}`);
}

export function scratchFile(name: string, content: string | Uint8Array): string {
  const file = scratchPath(name);
  writeFileSync(file, content);
  return file;
}

export async function until<Value>(
  what: string,
  look: () => Value | undefined | false | Promise<Value | undefined | false>,
  timeoutMs = 45_000,
): Promise<Value> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; ) {
    const lookedAt = performance.now();
    const value = await look();
    if (value !== undefined && value !== false) return value;
    // A costly look is repeated less often, so that a wait leaves the cores to other tests.
    await setTimeout(Math.min(10 + 10 * (performance.now() - lookedAt), 250));
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Listens on loopback, and returns the origin. */
export async function serve(server: Server, port = 0): Promise<string> {
  await once(server.listen({ port, host: "127.0.0.1", backlog: 4096 }), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Below the ports that the system hands out, so that no other socket is given one before it is used. */
const [FIRST_PORT, PORTS] = [20_000, 6000];
let portsTried = (process.pid % 60) * 100;

async function claim(port: number): Promise<Server | undefined> {
  const server = createServer().unref();
  return serve(server, port).then(
    () => server,
    (error) => {
      if (error.code !== "EADDRINUSE") throw error;
      return undefined;
    },
  );
}

/** For a config that must name its own address before anything listens there. */
export async function freeAddress(): Promise<string> {
  const port = FIRST_PORT + (portsTried++ % PORTS);
  // This process holds the port's twin until it ends, so that no other test takes the port while it lies unused.
  const server = (await claim(port + PORTS)) && (await claim(port));
  if (!server) return freeAddress();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

/** A child process that logs JSON lines. */
export class Program {
  readonly child: ChildProcess;
  readonly lines: LogLine[] = [];
  /** Standard error, and whatever else is not JSON. */
  text = "";
  readonly exited: Promise<unknown[]>;

  constructor(command: string, args: readonly string[], env: NodeJS.ProcessEnv = {}, options: SpawnOptions = {}) {
    const child = spawn(command, args, {
      ...options,
      stdio: ["ignore", "pipe", "pipe"],
      env: { ...process.env, ...env },
    });
    this.child = child;
    running.add(child);
    this.exited = once(child, "close").finally(() => running.delete(child));
    // A killed program can leave half a line, which is never read.
    let unfinished = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("{")) this.lines.push(JSON.parse(line));
        else this.text += `${line}\n`;
      }
    });
    child.stderr.on("data", (chunk) => {
      this.text += chunk;
    });
  }

  /** Like `until`, but fails at once if the program ends. */
  wait<Value>(what: string, look: () => Value | undefined | false): Promise<Value> {
    return until(what, () => {
      const value = look();
      if (value || running.has(this.child)) return value;
      throw new Error(`${this.child.spawnfile} ended before ${what}:\n${this.text}`);
    });
  }

  /** The newest line that has these fields. */
  line(fields: LogLine): Promise<LogLine> {
    const matches = (line: LogLine): boolean => Object.entries(fields).every(([key, value]) => line[key] === value);
    return this.wait(`a log line with ${JSON.stringify(fields)}`, () => this.lines.findLast(matches));
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}

export type Waybill = Program & { readonly listen: string; readonly admin: string; readonly ready: LogLine };

export async function startWaybill(args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<Waybill> {
  const ports = { WAYBILL_LISTEN: ANY_PORT, WAYBILL_ADMIN: ANY_PORT };
  const program = new Program(process.execPath, [WAYBILL, "serve", ...args], { ...ports, ...env });
  const ready = await program.line({ msg: "ready" });
  return Object.assign(program, { listen: String(ready.listen), admin: `http://${ready.admin}`, ready });
}

/** Tells `waybill envoy-config` where a replica and its parts listen. */
export function replicaFlags({ listen, ready }: Waybill): string[] {
  const parts = ["discovery", "gate", "approvals"].filter((part) => ready[part]);
  return ["--waybill", listen, ...parts.flatMap((part) => [`--${part}`, String(ready[part])])];
}

/** The bootstrap that `waybill envoy-config` prints, on free ports. */
export function envoyConfig(args: readonly string[]): string {
  const ports = ["--listener", ANY_PORT, "--envoy-admin", ANY_PORT];
  return execFileSync(process.execPath, [WAYBILL, "envoy-config", ...ports, ...args], {
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 26,
  });
}

export function envoyBinary(): string {
  if (process.env.ENVOY) return process.env.ENVOY;
  throw new Error(
    "ENVOY is not set. Run this through make, which installs Envoy, or set ENVOY to the binary. " +
      "A unit test cannot start Envoy: name its file NAME.integration.test.ts.",
  );
}

export type Envoy = Program & { readonly url: string; readonly admin: string };

export async function startEnvoy(bootstrap: string): Promise<Envoy> {
  const adminFile = scratchPath("admin.txt");
  const program = new Program(envoyBinary(), [
    ...["--config-path", scratchFile("envoy.yaml", bootstrap), "--admin-address-path", adminFile],
    ...["--concurrency", "1", "--disable-hot-restart", "--file-flush-interval-msec", "10", "--log-level", "info"],
  ]);
  await program.wait("Envoy was ready", () => program.text.includes("starting workers") && existsSync(adminFile));
  const admin = `http://${readFileSync(adminFile, "utf8")}`;
  await until("Envoy's workers", async () => (await fetch(`${admin}/ready`)).ok);
  const [, address] = (await (await fetch(`${admin}/listeners`)).text()).split(/::|\n/);
  return Object.assign(program, { url: `http://${address}`, admin });
}
