// The official Python clients hear that a list has changed. test/gate/list-changes.slow.test.ts has the TypeScript ones.
import { test } from "vitest";
import { Program } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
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
    const listeners = Object.entries(CLIENTS).flatMap(([name, [command, ...args]]) => {
      const urls = erasOf(name).map(({ path }) => gateway.mcp + path);
      const client = new Program(command, [...args, ...urls]);
      onTestFinished(() => client.stop());
      return urls.map((url) => ({ name: `${name} at ${url}`, url, client }));
    });
    const hasTool = ({ url, client }) =>
      client.lines.filter((line) => line.url === url).map(({ tools }) => tools.includes(TOOL));
    const expectLists = (lists: boolean[]) =>
      expect
        .poll(() => Object.fromEntries(listeners.map((each) => [each.name, hasTool(each)])), { timeout: 40_000 })
        .toEqual(Object.fromEntries(listeners.map(({ name }) => [name, lists])));

    await expectLists([true]);
    const block = ["block", "--name", `control-plane/${TOOL}`, "--for", "10s", "--reason", "a test"];
    expect(await waybill([...block, "--config", gateway.configFile])).toMatchObject({ code: 0 });
    await expectLists([true, false, true]);
  },
);
