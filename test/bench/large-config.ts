// Reloads and commands with 500 servers of 100 tools each. `--reloads` runs only the first part.
// docs/running/performance.md describes the method.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import {
  ANY_PORT,
  envoyConfig,
  exitOnSignal,
  Program,
  ROOT,
  replicaFlags,
  scratchFile,
  scratchPath,
  startEnvoy,
  until,
  WAYBILL,
} from "../harness/processes.js";
import { toolCall } from "../support/http.js";
import { generalKeys, lockFile, oneFile, serverName, teamFiles, teamOf, toolName } from "../support/large-config.js";
import { startSigner } from "../support/tokens.js";
import { cpuMicroseconds, machine, memoryMb, printTable, printTargets, progress, round } from "./figures.js";
import { startSink } from "./setups.js";

const { values: flags } = parseArgs({
  options: {
    reloads: { type: "boolean", default: false },
    /** Only the layouts whose title matches this pattern. */
    layout: { type: "string", default: "" },
    /** Another build's `dist/cli/main.js`, to compare with. */
    program: { type: "string", default: WAYBILL },
  },
});

const SERVERS = 500;
const CHART_LIMIT_MB = Math.floor((768 * 2 ** 20) / 1e6);
const CALLER = join(ROOT, "test/support/steady-caller.mjs");
const PAUSE_MS = 5;
const PATIENCE_MS = 300_000;
const RELOADED = { msg: "config reloaded" };

function folderWith(files) {
  const folder = scratchPath("config");
  mkdirSync(join(folder, "teams"), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

const inPlace = (file, edit) => writeFileSync(file, edit(readFileSync(file, "utf8")));

function byRename(file, edit) {
  writeFileSync(`${file}.new`, edit(readFileSync(file, "utf8")));
  renameSync(`${file}.new`, file);
}

const commented = (text) => `${text}# A comment.\n`;
const narrowed = (text) => text.replace(`${toolName(1, 0)}: read`, `${toolName(1, 0)}: write`);
const everyServerChanged = (text) => text.replaceAll(/get(_record_\d+_98)/g, "find$1");
const broken = (text) => `${text}unknown: 1\n`;

const teamsOf = () => [...teamFiles(SERVERS)].map(([team, text]) => [`teams/${team}.yaml`, text]);

/** Each change is a title, a way to write, a file, an edit, and the log line that ends it. */
function layouts(issuer) {
  const team = `teams/${teamOf(0)}.yaml`;
  const comment = ["A comment", byRename, "waybill.yaml", commented, RELOADED];
  return {
    "One file": {
      files: () => ({ "waybill.yaml": oneFile(SERVERS, issuer) }),
      changes: [
        comment,
        ["One tool, written in place", inPlace, "waybill.yaml", narrowed, RELOADED],
        ["Every server", byRename, "waybill.yaml", everyServerChanged, RELOADED],
        ["A mistake", byRename, "waybill.yaml", broken, { msg: "the new config is invalid, so the old one stays" }],
      ],
    },
    "125 team files": {
      name: `${teamOf(0)}/${serverName(0)}`,
      files: () => ({
        "waybill.yaml": `${generalKeys(issuer)}access: {}\ninclude: [teams/*.yaml]\n`,
        ...Object.fromEntries(teamsOf()),
      }),
      few: () => ({ [team]: teamFiles(4).get(teamOf(0)) }),
      changes: [comment, ["One tool, written in place", inPlace, team, narrowed, RELOADED]],
    },
    "One file and a lock": {
      files: () => ({ "waybill.yaml": oneFile(SERVERS, issuer), "waybill.lock": lockFile(SERVERS) }),
      changes: [comment, ["The lock", byRename, "waybill.lock", commented, { msg: "lock loaded" }]],
    },
  };
}

async function startService(folder) {
  const args = ["serve", "--config", join(folder, "waybill.yaml"), "--listen", ANY_PORT, "--admin", ANY_PORT];
  const program = new Program(process.execPath, [flags.program, ...args]);
  const ready = await until("Waybill", () => program.lines.find(({ msg }) => msg === "ready"), PATIENCE_MS);
  return Object.assign(program, { ready, listen: ready.listen });
}

/** Envoy gets the config of the first few servers, which are all at the sink. It waits longer than it would. */
function startFront(waybill, files, few, sink, issuer) {
  const small = few ? { "waybill.yaml": files["waybill.yaml"], ...few() } : { "waybill.yaml": oneFile(4, issuer) };
  const atSink = (text) => text.replaceAll(/http:..(server-\d+)\.internal:8080/g, `${sink.url}/$1`);
  const folder = folderWith(Object.fromEntries(Object.entries(small).map(([name, text]) => [name, atSink(text)])));
  const bootstrap = envoyConfig(["--config", join(folder, "waybill.yaml"), ...replicaFlags(waybill)]);
  return startEnvoy(bootstrap.replaceAll(/message_timeout: \S+s/g, "message_timeout: 120s"));
}

/** Runs in a process of its own, so that the benchmark's own work on the files is in no figure. */
function caller(url, authorization) {
  const headers = { authorization, "content-type": "application/json", accept: "application/json, text/event-stream" };
  const settings = { url, headers, body: toolCall(toolName(0, 0)), pauseMs: PAUSE_MS };
  return new Program(process.execPath, [CALLER, JSON.stringify(settings)]);
}

async function measureLayout(title, { name = serverName(0), files, few, changes }, sink, signer) {
  progress(title);
  const written = files();
  const folder = folderWith(written);
  const waybill = await startService(folder);
  const { pid } = waybill.child;
  const envoy = await startFront(waybill, written, few, sink, signer.url);
  const path = `/mcp/${name}`;
  const { authorization } = await signer.bearer(path, { sub: "bench", roles: [teamOf(0)] });
  const calls = caller(envoy.url + path, authorization);
  await until("warm-up", () => calls.lines.length > 300, PATIENCE_MS);

  const rows = [];
  async function measure(change, work) {
    const [first, start, cpu] = [calls.lines.length, performance.now(), cpuMicroseconds(pid)];
    await work();
    const seconds = (performance.now() - start) / 1000;
    // The garbage of a reload is collected after it.
    await setTimeout(1500);
    const made = calls.lines.slice(first);
    if (made.length === 0 || made.some(({ status }) => status !== 200)) throw new Error(`calls failed: ${change}`);
    const wait = Math.max(...made.map(({ ms }) => ms));
    rows.push({ title, change, wait, seconds, cpu: (cpuMicroseconds(pid) - cpu) / 1e6, peak: memoryMb(pid) });
  }
  await measure("None", () => setTimeout(1500));
  for (const [change, write, file, edit, { msg }] of changes) {
    const count = () => waybill.lines.filter((line) => line.msg === msg).length;
    const before = count();
    await measure(change, () => {
      write(join(folder, file), edit);
      return until(msg, () => count() > before, PATIENCE_MS);
    });
  }
  await Promise.all([calls, envoy, waybill].map((program) => program.stop()));
  return rows;
}

async function measureReloads() {
  const [sink, signer] = await Promise.all([startSink(), startSigner()]);
  const rows = [];
  for (const [title, layout] of Object.entries(layouts(signer.url))) {
    if (new RegExp(flags.layout).test(title)) rows.push(...(await measureLayout(title, layout, sink, signer)));
  }
  printTable(
    ["Config", "Change", "Longest call ms", "In force after s", "CPU s, with the calls", "Peak MB so far"],
    rows.map(({ title, change, wait, seconds, cpu, peak }) => [
      title,
      change,
      ...[wait, seconds, cpu, peak].map(round),
    ]),
  );
  return [
    ["Longest call during a reload, ms", Math.max(...rows.map(({ wait }) => wait)), "at most", 100],
    ["Peak memory, MB", Math.max(...rows.map(({ peak }) => peak)), "at most", CHART_LIMIT_MB],
  ];
}

/** Loaded ahead of a command, which then reports its own cost. */
const REPORT = `process.on("exit", () => require("fs").writeSync(3, JSON.stringify(process.resourceUsage())))`;

function run(args) {
  const argv = ["--require", scratchFile("report.cjs", REPORT), flags.program, ...args];
  const options = { stdio: ["ignore", "pipe", "inherit", "pipe"], maxBuffer: 2 ** 30 };
  const { status, stdout, output } = spawnSync(process.execPath, argv, options);
  if (status !== 0) throw new Error(`${args[0]} ended with ${status}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(String(output[3]));
  return { stdout, seconds: (userCPUTime + systemCPUTime) / 1e6, peak: (maxRSS * 1024) / 1e6 };
}

function commandsWith(servers) {
  progress(`commands with ${servers} servers`);
  const text = oneFile(servers, "https://id.example");
  const config = scratchFile("waybill.yaml", text);
  const printed = run(["envoy-config", "--config", config]);
  return {
    "envoy-config": printed,
    doctor: run(["doctor", scratchFile("envoy.yaml", printed.stdout), "--config", config]),
    "access diff": run(["access", "diff", config, scratchFile("new.yaml", narrowed(text))]),
  };
}

function measureCommands() {
  const [usual, large] = [SERVERS / 10, SERVERS].map(commandsWith);
  const names = Object.keys(large);
  printTable(
    ["Command", "CPU s, 50 servers", "CPU s, 500 servers", "Peak MB, 500 servers"],
    names.map((name) => [name, ...[usual[name].seconds, large[name].seconds, large[name].peak].map(round)]),
  );
  return names.map((name) => [
    `${name}, 500 servers over 50`,
    large[name].seconds / usual[name].seconds,
    "at most",
    12,
  ]);
}

exitOnSignal();
console.log(machine());
printTargets([...(await measureReloads()), ...(flags.reloads ? [] : measureCommands())]);
process.exit(0);
