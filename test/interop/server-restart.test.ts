// A server loses its sessions while an approval waits. Each is unchanged, and says so in its own words.
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { fetchWith } from "../harness/clients.js";
import { freeAddress, Program, ROOT, serve } from "../harness/processes.js";
import { AGENT, steps } from "../support/approvals.js";
import { type Gate, startGate } from "../support/gate.js";
import { python } from "./programs.js";

async function startTypeScript() {
  const address = await freeAddress();
  const example = join(ROOT, "node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js");
  const loopback = join(ROOT, "test/interop/public-servers/loopback.mjs");
  const program = new Program(process.execPath, ["--import", loopback, example], { MCP_PORT: address.split(":")[1] });
  await program.wait("it listens", () => program.text.includes("listening"));
  return { program, origin: `http://${address}` };
}

const inPython = (venv, path = "/sessions") => ({
  path,
  tool: "look",
  values: (word) => ({ marker: word, inSession: true }),
  async start() {
    const [command, ...args] = python("marked_server", venv);
    const program = new Program(command, args);
    return { program, origin: String((await program.line({ msg: "ready" })).origin) };
  },
});

const SERVERS = {
  TypeScript: { path: "/mcp", tool: "greet", values: (word) => ({ name: word }), start: startTypeScript },
  "Python 1": inPython("mcp1"),
  "Python 2": inPython("current"),
  FastMCP: inPython("fastmcp", "/uuids"),
};

describe.each(Object.entries(SERVERS))("%s", (_, { path, tool, values, start }) => {
  let gate: Gate;
  let running;

  beforeAll(async () => {
    running = await start();
    // Each process picks a port of its own.
    const front = createServer((socket) =>
      pipeline(socket, connect(Number(new URL(running.origin).port), "127.0.0.1"), socket, () => {}),
    );
    const url = (await serve(front.unref())) + path;
    const tools = { [tool]: { approval: { role: "deploy-approver" } } };
    const approvals = { publicUrl: "https://agents.example" };
    gate = await startGate({ approvals, mcp: { servers: { lapsing: { url, tools } } } }, { replicas: 2 });
  });
  afterAll(() => Promise.all([gate.stop(), running.program.stop()]));

  async function newSession() {
    const client = new Client({ name: "agent", version: "1" });
    const fetch = fetchWith(await gate.bearer(AGENT));
    // A GET that came back after the restart would end the session before the call is made.
    const reconnectionOptions = { maxRetries: 0 };
    const url = new URL(`${gate.envoy.url}/mcp/lapsing`);
    await client.connect(new StreamableHTTPClientTransport(url, { fetch, reconnectionOptions }));
    onTestFinished(() => client.close());
    return (word, approvalId) =>
      client.callTool({ name: tool, arguments: { ...values(word), approvalId } }, undefined, { onprogress() {} });
  }

  test("an approval is given back once, and runs in a new session", async () => {
    const approved = (word) => steps(gate).approved({ server: "lapsing", tool, arguments: values(word) });
    const [kept, spent] = [await approved("kept"), await approved("spent")];
    const lost = [await newSession(), await newSession(), await newSession()];
    await running.program.stop();
    running = await start();

    await expect(lost[0]("kept", kept)).rejects.toMatchObject({ code: 404 });
    for (const call of lost.slice(1)) await expect(call("spent", spent)).rejects.toMatchObject({ code: 404 });
    const call = await newSession();
    expect((await call("kept", kept)).content[0].text).toMatch(/^(Hello, )?kept/);
    expect((await call("spent", spent)).content[0].text).toMatch(/^approval_lost/);
    const trail = await gate.audit();
    for (const id of [kept, spent]) {
      const uses = trail.filter(({ approvalId, event }) => approvalId === id && /spent|returned/.test(event));
      expect(uses.map(({ event }) => event)).toEqual(["approval_spent", "approval_returned", "approval_spent"]);
    }
  });
});
