// The official Python clients hear that a list has changed. test/e2e/list-changes.slow.test.ts has the TypeScript ones.
import { test } from "vitest";
import { Program } from "../harness/processes.js";
import { blocksOf } from "../support/blocks.js";
import { erasOf, python, startGateway, startServers } from "./programs.js";

const CLIENTS = { "Python 2": python("listening_client"), "Python 1": python("listening_client", "mcp1") };
const TOOL = "restart_deploy";

test.concurrent.for(["TypeScript", "Python"])(
  "with the %s server, a block is heard as it is set and as it runs out",
  async (language, { expect, onTestFinished }) => {
    const servers = await startServers(language);
    onTestFinished(() => servers.stop());
    const top = { gate: { listen: "127.0.0.1:0" }, a2a: {} };
    const gateway = await startGateway(servers, { top });
    onTestFinished(async () => void (await gateway.stop()));
    const listen = (overOldTransport: boolean) =>
      Object.entries(CLIENTS).flatMap(([name, [command, ...args]]) => {
        const eras = erasOf(name).filter(({ era }) => (era === "HTTP+SSE") === overOldTransport);
        const urls = eras.map(({ path }) => gateway.mcp + path);
        const client = new Program(command, [...args, ...urls]);
        onTestFinished(() => client.stop());
        return urls.map((url) => ({ name: `${name} at ${url}`, url, client }));
      });
    const hasTool = ({ url, client }) =>
      client.lines.filter((line) => line.url === url).map(({ tools }) => tools.includes(TOOL));
    async function expectLists(listeners, lists: boolean[]) {
      expect(listeners).not.toEqual([]);
      await expect
        .poll(() => Object.fromEntries(listeners.map((each) => [each.name, hasTool(each)])), { timeout: 40_000 })
        .toEqual(Object.fromEntries(listeners.map(({ name }) => [name, lists])));
    }
    const blocks = blocksOf(gateway.configFile);
    const flags = ["--name", `control-plane/${TOOL}`, "--reason", "a test"];

    const listeners = listen(false);
    await expectLists(listeners, [true]);
    await blocks.json("block", ...flags, "--for", "10s");
    await expectLists(listeners, [true, false, true]);

    // A new block would end these sessions, so they begin under one.
    const { id } = await blocks.json("block", ...flags);
    const old = listen(true);
    await expectLists(old, [false]);
    await blocks.json("unblock", id);
    await expectLists(old, [false, true]);
  },
);
