// `waybill block` beside a gate on SQLite, behind Envoy.
import { hostname } from "node:os";
import { beforeAll, expect, test } from "vitest";
import { mcpClient } from "../harness/clients.js";
import { startDeployServer } from "../harness/deploy-server.js";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { blocksOf } from "../support/blocks.js";
import { rpc, toolCall } from "../support/http.js";
import { metricsOf } from "../support/stack.js";

let stack: AccessStack;
let blocks: ReturnType<typeof blocksOf>;

beforeAll(async () => {
  const tools = await startDeployServer();
  stack = await startAccessStack({
    config: ({ url }) => ({
      auth: { mode: "observe" },
      access: { staff: { who: { roles: "staff" }, mcp: { files: "write" } } },
      a2a: { agents: { weather: { url: `${url}/a2a`, ownership: "off" } } },
      mcp: {
        servers: {
          deploys: { url: tools.url },
          files: { url: `${url}/files`, tools: ["read_file", "write_file", "fs/löschen"] },
        },
      },
    }),
  });
  blocks = blocksOf(stack.configFile);
});

/** The gate's reason, or else "passed". */
async function verdict(claims, body = toolCall("read_file"), path = "/mcp/files") {
  const reply = await stack.callAs(claims, { path, body });
  return reply.arrived ? "passed" : reply.log.reason;
}

const BOB = { sub: "bob" };

test("a block refuses one caller and whoever it acts for, even under observe, and the trail tells of it", async () => {
  const set = await blocks.run("block", "--caller", "bob", "--reason", "token \x1b[2Jleaked");
  expect(set).toMatchObject({ code: 0, stderr: "" });
  const [id] = set.stdout.split(" ");
  expect(set.stdout).toBe(`${id} blocks calls by bob, until you run waybill unblock ${id}\nTaken by 1 of 1 gate.\n`);

  const refused = await stack.callAs(BOB, { path: "/mcp/files", body: toolCall("read_file") });
  expect(refused).toMatchObject({ status: 403, arrived: undefined, log: { reason: "blocked" } });
  expect(String(refused.body)).not.toMatch(/leaked|blk_/);
  expect(await verdict(BOB, rpc("GetTask", { id: "t" }), "/a2a/weather")).toBe("blocked");
  expect(await verdict({ sub: "alice", act: { sub: "proxy", act: BOB } })).toBe("blocked");
  expect(await verdict({ sub: "alice" })).toBe("passed");
  expect(await metricsOf(stack.waybill)).toMatchObject({
    waybill_gate_blocks: 1,
    'waybill_gate_refusals_total{reason="blocked"}': 3,
  });
  expect((await blocks.run("blocks")).stdout).toMatch(
    /\nblk_\w+ +calls by bob +20\S+ +- +\S+ +token \\u\{1b\}\[2Jleaked\n$/,
  );

  await blocks.json("unblock", id, "--by", "carol", "--reason", "rotated");
  expect(await verdict(BOB)).toBe("passed");
  const { stdout } = await blocks.run("audit", "--caller", "bob");
  expect(
    stdout
      .replace(/^\S+ {2}/gm, "")
      .replace(/\S+@/g, "USER@")
      .split("\n"),
  ).toEqual([
    `USER@${hostname()} blocked calls by bob`,
    `    block: "${id}"`,
    '    reason: "token \\u001b[2Jleaked"',
    "carol lifted the block on calls by bob",
    `    block: "${id}"`,
    `    account: USER@${hostname()}"`,
    '    reason: "rotated"',
    "",
  ]);
});

test("flags narrow each other", () =>
  blocks.during(["--token", "t1", "--issuer", stack.signer.url, "--name", "files/fs/löschen"], async () => {
    expect(await verdict({ ...BOB, jti: "t1" }, toolCall("fs/löschen"))).toBe("blocked");
    expect(await verdict({ ...BOB, jti: "t2" }, toolCall("fs/löschen"))).toBe("passed");
    expect(await verdict({ ...BOB, jti: "t1" })).toBe("passed");
  }));

test("the label other is no way around a tool's block", () =>
  blocks.during(["--name", "files/purge"], async () => {
    expect(await verdict(BOB, toolCall("purge"))).toBe("blocked");
    expect(await verdict(BOB, toolCall("Purge"))).toBe("blocked");
    expect(await verdict(BOB, rpc("Tools/Call", { name: "purge" }))).toBe("blocked");
    expect(await verdict(BOB, toolCall("another"))).toBe("passed");
  }));

test("a tool leaves the list of the caller who is blocked from it, in both eras", () =>
  blocks.during(["--caller", "bob", "--name", "deploys/restart_deploy"], async () => {
    async function toolsOf(sub, era) {
      const headers = await stack.signer.bearer("/mcp/deploys", { sub });
      const client = await mcpClient(`${stack.envoy.url}/mcp/deploys`, headers, era);
      const { tools } = await client.listTools().finally(() => client.close());
      return tools.map(({ name }) => name);
    }
    for (const era of ["auto", "legacy"]) {
      expect(await toolsOf("bob", era)).toEqual(["get_deploy"]);
      expect(await toolsOf("alice", era)).toEqual(["get_deploy", "restart_deploy"]);
    }
  }));

test("a block runs out by itself", async () => {
  const { id, since, until: end } = await blocks.json("block", "--caller", "bob", "--for", "1s");
  expect(Date.parse(end) - Date.parse(since)).toBe(1000);
  await until("the block to run out", async () => (await verdict(BOB)) === "passed");
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(end));
  expect(await blocks.run("unblock", id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`ran out at ${end}`),
  });
});
