// The steps of docs/guides/blocks.md, played on the demo's gateway. It throws if one of them does not do what it says.
import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import type { Client } from "@modelcontextprotocol/client";
import { WAYBILL } from "../../test/harness/processes.js";
import { OPERATOR, PLANNER } from "./gateway.js";

async function callTool(client: Client, who: string, mayPass: boolean): Promise<void> {
  const calling = client.callTool({ name: "get_deploy", arguments: { deployId: "dep_847" } });
  const [hasPassed, text] = await calling.then(
    ({ content }) => [true, content.map((part) => ("text" in part ? part.text : "")).join("")],
    (error: Error) => [false, error.message],
  );
  console.log(`  ${who} calls a tool: ${text}`);
  if (hasPassed !== mayPass) throw new Error(`that call should have ${mayPass ? "passed" : "been refused"}`);
}

export async function playCompromise(configFile: string, planner: Client, operator: Client): Promise<void> {
  async function waybill(...args: string[]): Promise<string> {
    console.log(`\n$ waybill ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [WAYBILL, ...args, "--config", configFile]);
    console.log((stdout + stderr).trimEnd());
    return stdout;
  }

  console.log(`\nThe token of ${PLANNER} has leaked. It has a stream open, and so has ${OPERATOR}.`);
  const stolen = await planner.listen({ toolsListChanged: true });
  const honest = await operator.listen({ toolsListChanged: true });

  const [id = ""] = (await waybill("block", "--caller", PLANNER, "--reason", "token leaked")).split(" ");
  if (!(await Promise.race([stolen.closed, setTimeout(10_000, undefined, { ref: false })]))) {
    throw new Error("the block has not ended the stream");
  }
  console.log("  The planner's stream has ended.");
  await callTool(planner, "The planner", false);
  await callTool(operator, "The operator", true);
  await honest.close();
  if ((await honest.closed) !== "local") throw new Error("the block has ended another caller's stream");
  console.log("  The operator's stream stayed open.");

  await waybill("blocks");
  await waybill("unblock", id, "--reason", "secret replaced");
  await callTool(planner, "The planner", true);
  await waybill("audit", "--caller", PLANNER);
}
