// No container engine is needed: each stage of the Dockerfile is a scratch folder, and runs on the image's Node.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { ANY_PORT, envoyBinary, Program, ROOT, scratchFile, scratchPath } from "../harness/processes.js";
import { BIN, compose, read } from "./tools.js";

const PATH = `${BIN}:${process.env.PATH}`;
const context = read(".dockerignore").match(/(?<=^!).+/gm);
const stages = [];
const image = { root: "", ENTRYPOINT: "", CMD: "", USER: "" };

const sh = (command, env = {}) =>
  execFileSync("sh", ["-c", command], {
    cwd: join(image.root, "app"),
    env: { ...process.env, PATH, ...env },
    encoding: "utf8",
    stdio: "pipe",
  });

const STEPS = {
  FROM: () => stages.push(Object.assign(image, { root: scratchPath("stage") }).root),
  WORKDIR: (folder) => mkdirSync(join(image.root, folder), { recursive: true }),
  RUN: sh,
  COPY(text) {
    const [target, ...sources] = text.replace("--from=build ", "").split(" ").reverse();
    const from = text.startsWith("--from") ? stages[0] : ROOT;
    for (const source of sources) {
      if (from === ROOT) expect(context).toContain(source);
      const to = join(image.root, "app", target === "./" ? source : target);
      cpSync(join(from, source), to, { recursive: true, verbatimSymlinks: true });
    }
  },
};

beforeAll(() => {
  for (const [, step, text] of read("deploy/Dockerfile").matchAll(/^([A-Z]+) (.*)/gm)) {
    if (STEPS[step]) STEPS[step](text);
    else image[step] = text;
  }
}, 600_000);

test("the image serves on Node 24, with the gate on SQLite, and holds no build tools", async () => {
  expect(sh("node --version")).toMatch(/^v24\./);
  expect(image.USER).toMatch(/^[1-9]\d*:/);
  expect(existsSync(join(image.root, "app/node_modules/typescript"))).toBe(false);
  const [command, script] = JSON.parse(image.ENTRYPOINT);
  const args = [join(image.root, script), ...JSON.parse(image.CMD), "--listen", ANY_PORT, "--admin", ANY_PORT];
  const store = scratchPath("waybill.db");
  const config = scratchFile("waybill.yaml", JSON.stringify({ gate: { listen: ANY_PORT }, store }));
  const server = new Program(join(BIN, command), [...args, "--config", config]);
  const { admin } = await server.line({ msg: "ready" });
  expect((await fetch(`http://${admin}/readyz`)).status).toBe(200);
  expect(readFileSync(store, "latin1")).toMatch(/^SQLite format 3/);
  expect(sh("bin/waybill block --caller bob", { WAYBILL_CONFIG: config })).toContain("Taken by 1 of 1 gate.");
  await server.stop("SIGTERM");
  expect(await server.exited).toEqual([0, null]);
});

test("under Compose, Envoy can reach a gate on loopback, whose store is on a volume", () => {
  const { services } = JSON.parse(compose(["--file", "deploy/compose.yaml", "config", "--format", "json"]));
  const { target } = services.waybill.volumes.find(({ type }) => type === "volume");
  expect(dirname(parse(read("deploy/config/waybill.yaml")).store)).toBe(target);
  expect(services.envoy.network_mode).toBe("service:waybill");
});

test("Compose reads its file, and Envoy accepts the config that the image writes for it", () => {
  const { services } = JSON.parse(compose(["--file", "deploy/compose.yaml", "config", "--format", "json"]));
  const { command, volumes } = services["envoy-config"];
  const bootstrap = sh(command[0].replace(/>.*/, ""), { WAYBILL_CONFIG: join(volumes[0].source, "waybill.yaml") });
  const validate = ["--mode", "validate", "--config-path", scratchFile("envoy.yaml", bootstrap)];
  expect(execFileSync(envoyBinary(), validate, { encoding: "utf8", stdio: "pipe" })).toContain("OK");
});
