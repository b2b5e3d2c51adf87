import { execFile } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { promisify } from "node:util";
import { scratchPath } from "../harness/processes.js";
import { cpuMicroseconds } from "./figures.js";

const HEADERS = ["content-type: application/json", "accept: application/json, text/event-stream"];

/** Posts `file` over HTTP/1.1, flat out or at `rate` a second. Any status outside `allowed` fails the run. */
export async function load(
  { envoy, pid, path = "/mcp/bench", headers = [] },
  file,
  { count, connections, rate, allowed = [200] },
) {
  const log = scratchPath("h2load.tsv");
  const flags = [
    "--h1",
    "-n",
    count,
    "-c",
    connections,
    "-d",
    file,
    "--log-file",
    log,
    ...(rate ? ["--rps", rate / connections] : []),
  ];
  const cpu = () => [envoy.child.pid, pid].map(cpuMicroseconds);
  const before = cpu();
  const args = [...flags, ...[...HEADERS, ...headers].flatMap((header) => ["-H", header]), envoy.url + path].map(
    String,
  );
  const { stdout } = await promisify(execFile)("h2load", args, { timeout: 120_000 });
  const [envoyCpu, processorCpu] = cpu().map((after, index) => (after - before[index]) / count);

  const replies = readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split("\t").map(Number));
  rmSync(log);
  const statuses = replies.map(([, status]) => status);
  if (replies.length !== count || !statuses.every((status) => allowed.includes(status)))
    throw new Error(`requests failed:\n${stdout}`);
  const perSecond = Number(/([\d.]+) req\/s/.exec(stdout)[1]);
  return { perSecond, envoyCpu, processorCpu, statuses, milliseconds: replies.map(([, , micros]) => micros / 1000) };
}
