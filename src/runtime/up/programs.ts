// Starts the two programs of `waybill up`.
import { type ChildProcess, fork, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { DestinationStream } from "pino";
import which from "which";
import { InputError } from "../../base/errors.js";
import { STRICT_FLAG } from "../../wiring/live/edition.js";

export interface Program {
  readonly child: ChildProcess;
  /** Resolves to how it ended, in words. */
  readonly ended: Promise<string>;
  stop(signal: NodeJS.Signals): Promise<unknown>;
}

const HOW_TO_GET =
  "install Envoy 1.36 or later (https://www.envoyproxy.io/docs/envoy/latest/start/install), " +
  "and put it on the PATH or set ENVOY to its path. In a checkout, make up fetches one";

/** Envoy says this of filters in Waybill's own config, about which a user can do nothing. */
const UNFINISHED_API = /\[warning\]\[misc\].* work-in-progress/;

export function findEnvoy({ ENVOY, PATH }: NodeJS.ProcessEnv): string {
  const found = which.sync(ENVOY || "envoy", { path: PATH, nothrow: true });
  if (found) return found;
  throw new InputError(`${ENVOY ? `ENVOY is ${ENVOY}, which is no program` : "the PATH has no envoy"}; ${HOW_TO_GET}`);
}

function supervised(name: string, child: ChildProcess, output: DestinationStream): Program {
  // Whole lines only, so that those of the two programs never mix.
  if (child.stdout) createInterface(child.stdout).on("line", (line) => output.write(`${line}\n`));
  process.on("exit", () => child.kill("SIGKILL"));
  const ended = new Promise<string>((resolve) => {
    child.on("error", ({ message }) => resolve(`${name} failed: ${message}`));
    child.on("close", (code, signal) => resolve(`${name} ended with ${signal ?? `exit code ${code}`}`));
  });
  function stop(signal: NodeJS.Signals): Promise<unknown> {
    child.kill(signal);
    return ended;
  }
  return { child, ended, stop };
}

// Both are detached. Otherwise Ctrl-C would reach them too, and Envoy would stop at once.

export function startService(output: DestinationStream): Program {
  const child = fork(new URL("./service-process.js", import.meta.url), {
    detached: true,
    serialization: "advanced",
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  return supervised("Waybill", child, output);
}

export function startEnvoy(binary: string, bootstrap: string, output: DestinationStream): Program {
  const flags = [
    ...["--config-path", bootstrap, STRICT_FLAG, "--disable-hot-restart"],
    ...["--log-level", "warn", "--component-log-level", "main:error", "--file-flush-interval-msec", "100"],
  ];
  const child = spawn(binary, flags, { detached: true, stdio: ["ignore", "pipe", "pipe"] });
  createInterface(child.stderr).on("line", (line) => {
    if (!UNFINISHED_API.test(line)) process.stderr.write(`${line}\n`);
  });
  return supervised("Envoy", child, output);
}
