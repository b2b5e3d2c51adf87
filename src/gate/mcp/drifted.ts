// Refuses a tool that is hidden for drift. It may read other arguments than those that were reviewed, and are judged.
import { itemNameOf, OTHER } from "../../contract/names.js";
import { key } from "../../envelope/keys.js";
import { scan } from "../../envelope/scan.js";
import { finishInTurns } from "../../envelope/sliced.js";
import { refuse } from "../decision.js";
import { forModel } from "./conditions.js";
import type { McpReader, McpStep } from "./reader.js";

const DRIFTED = refuse(
  "tool_drifted",
  "The gateway did not run this tool, because the server has changed it since it was reviewed. Do not retry; " +
    "the gateway's operator must review it with waybill tools diff.",
);
const NAME = key("", key("params", key("name")));

async function nameIn(body: Uint8Array): Promise<string> {
  const { root } = await finishInTurns(scan(body, NAME));
  return root.get("params")?.get("name")?.string() ?? "";
}

export function drifted(mcp: McpReader): McpStep | undefined {
  const { call, locked, toolRule } = mcp;
  const { marks } = call.services.drift;
  const label = call.labels.mcp_toolname;
  if (label === undefined || locked?.onDrift !== "hide") return undefined;
  // An approval is too dear to spend on what another replica learnt a moment ago.
  const asksStore = toolRule?.approval !== undefined || !marks.isLoaded;
  if (!asksStore && !marks.hasAny(locked.name)) return undefined;
  return {
    readsBody: label === OTHER,
    async admit({ body }) {
      if (asksStore) await marks.sync();
      const tool = label === OTHER ? await nameIn(body) : itemNameOf(label);
      return marks.refuses(locked.name, tool, call.caller) ? forModel(mcp, DRIFTED) : undefined;
    },
  };
}
