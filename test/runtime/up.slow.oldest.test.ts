// `waybill up`: two programs that start, stop and fail as one.
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { envoyBinary, freeAddress, Program, scratchFile, serve, until, WAYBILL } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { newFolder } from "../support/files.js";
import { rpc, send, toolCall } from "../support/http.js";
import { startBackend } from "../support/stack.js";
import { FREE_PORTS, openStream, startUp } from "../support/up.js";

let config;
beforeAll(async () => {
  const { url } = await startBackend();
  config = {
    a2a: { agents: { weather: { url: `${url}/a2a` } } },
    mcp: { servers: { files: { url: `${url}/mcp`, tools: ["find"], unlisted: "refuse", host: "files.example" } } },
  };
});

const childrenOf = ({ child }) =>
  readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g).map(Number);

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("prints each public address, serves it, and logs the call", async () => {
  const up = await startUp(config);
  const { port } = new URL(up.url);
  const urls = up.lines.filter(({ msg }) => msg === "serving").map(({ url }) => url);
  expect(urls).toEqual([`${up.url}/a2a/weather`, `${up.url}/mcp/files`, `http://files.example:${port}/mcp`]);
  expect((await send(up.url, { path: "/mcp/files", body: toolCall("find") })).status).toBe(200);
  await up.line({ mcp_toolname: "find", response_code: 200 });
  await up.stop("SIGINT");
  expect([await up.exited, up.text, readdirSync(up.folder)]).toEqual([[0, null], "", ["waybill.yaml"]]);
});

test("the default listener's URL moves with --listener", async () => {
  const address = await freeAddress();
  const up = await startUp({ ...config, publicUrl: "http://127.0.0.1:10000" }, ["--listener", address]);
  await up.line({ msg: "serving", url: `http://${address}/mcp/files` });
  await up.stop("SIGINT");
});

test("on a terminal each call is a readable line, in which a client's text stays text", async () => {
  const address = await freeAddress();
  const command = [
    process.execPath,
    WAYBILL,
    "up",
    "-c",
    scratchFile("waybill.yaml", stringify(config)),
    ...FREE_PORTS,
  ];
  const env = { ENVOY: envoyBinary(), TMPDIR: newFolder() };
  const terminal = new Program("script", ["-qec", `exec ${command.join(" ")} --listener ${address}`, "/dev/null"], env);
  await terminal.wait("its start", () => terminal.text.includes("  up "));
  await send(`http://${address}`, { path: "/mcp/files", body: toolCall("find") });
  await send(`http://${address}`, { path: "/mcp/files", body: toolCall("\u001b[2J") });
  await send(`http://${address}`, { path: "/nope\u00c2\u009b", verb: "GET" });
  await terminal.wait("the lines", () => terminal.text.match(/ ms/g)?.length === 3);
  expect(terminal.text).toContain(`serving protocol=mcp name=files url=http://${address}/mcp/files`);
  expect(terminal.text).toMatch(/^\d\d:\d\d:\d\d {2}200 {2}files tools\/call find {2}\d+ ms\r$/m);
  expect(terminal.text).toMatch(/ 403 {2}files tools\/call other {2}\d+ ms {2}refused: unlisted\r$/m);
  expect(terminal.text.replaceAll("\r\n", "")).not.toMatch(/\p{Cc}|^\{/u);
  const [pid] = childrenOf(terminal);
  const pids = [pid, ...childrenOf({ child: { pid } })];
  await terminal.stop("SIGKILL");
  await until("their end, with the terminal's", () => !pids.some(isRunning));
});

test.each(["Waybill", "Envoy"])("if %s dies, both stop with a failure", async (name) => {
  const up = await startUp(config);
  const pids = childrenOf(up);
  process.kill(
    pids.find((pid) => (pid === up.servicePid) === (name === "Waybill")),
    "SIGKILL",
  );
  expect(await up.exited).toEqual([1, null]);
  expect(up.text).toContain(`${name} ended with SIGKILL`);
  expect(pids.map(isRunning)).toEqual([false, false]);
});

test("if it is killed, neither program stays behind", async () => {
  const up = await startUp(config);
  const pids = childrenOf(up);
  await up.stop("SIGKILL");
  await until("their end", () => !pids.some(isRunning));
});

test("on a signal an open call finishes, and no new connection is taken", async () => {
  const slow = createServer().unref();
  const up = await startUp({ gate: { listen: "127.0.0.1:0" }, mcp: { servers: { slow: { url: await serve(slow) } } } });
  const calling = send(up.url, { path: "/mcp/slow", body: rpc("ping") });
  const [, response] = await once(slow, "request");
  up.child.kill("SIGTERM");
  await until("a refusal", () =>
    send(up.url, { path: "/" }).then(
      () => false,
      () => true,
    ),
  );
  response.setHeader("content-type", "application/json").end('{"jsonrpc":"2.0","id":1,"result":{}}');
  expect((await calling).status).toBe(200);
  expect(await up.exited).toEqual([0, null]);
  await up.line({ mcp_method: "ping", mcp_outcome: "ok" });
});

test("a second signal ends the streams that are still open", async () => {
  const up = await startUp({ ...config, shutdown: { timeout: "1h" } });
  const stream = await openStream(`${up.url}/mcp/files`);
  up.child.kill("SIGINT");
  await up.wait("the drain", () => up.lines.some(({ msg }) => msg?.startsWith("waiting for open calls")));
  expect(stream.isOpen()).toBe(true);
  await up.stop("SIGINT");
  await until("the stream's end", () => !stream.isOpen());
});

test("a port that is taken is a failure that names it", async () => {
  const { host } = new URL(await serve(createServer().unref()));
  const file = scratchFile("waybill.yaml", stringify(config));
  for (const flag of ["--listen", "--listener"]) {
    const { code, stderr } = await waybill(["up", "-c", file, ...FREE_PORTS, flag, host], {
      env: { ENVOY: envoyBinary() },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining(host)]);
  }
});

test("it does not share its port with another gateway", async () => {
  const first = await startUp(config);
  const flags = [...FREE_PORTS, "--listener", new URL(first.url).host];
  const second = await waybill(["up", "-c", first.configFile, ...flags], { env: { ENVOY: envoyBinary() } });
  expect([second.code, second.stderr]).toEqual([1, expect.stringContaining('change "--listener"')]);
  await first.stop("SIGINT");
});

test("a key that its environment lacks is an error", async () => {
  const up = await startUp({
    mcp: { servers: { files: { ...config.mcp.servers.files, credential: { env: "NO_SUCH_KEY" } } } },
  });
  await up.line({ level: "error", name: "files", variable: "NO_SUCH_KEY" });
  await up.stop("SIGINT");
});

test("with no Envoy it says how to get one, and it finds one on the PATH", async () => {
  const file = scratchFile("waybill.yaml", "{}");
  const missing = await waybill(["up", "-c", file], { env: { ENVOY: "", PATH: newFolder() } });
  expect([missing.code, missing.stderr]).toEqual([1, expect.stringMatching(/PATH has no envoy; install Envoy/)]);
  const notOne = scratchFile("envoy", "");
  writeFileSync(notOne, "text");
  expect((await waybill(["up", "-c", file], { env: { ENVOY: notOne } })).stderr).toContain("which is no program");
  await (await startUp(config, [], { ENVOY: "", PATH: dirname(envoyBinary()) })).stop("SIGINT");
});
