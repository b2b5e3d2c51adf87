// `tasks/update` gives a running tool more input, which nobody has approved. So on a server with approvals it passes only
// for a task that the gate saw another tool begin.
import { key } from "../../envelope/keys.js";
import { scan } from "../../envelope/scan.js";
import { finishInTurns } from "../../envelope/sliced.js";
import { newTaskIdOf } from "../../mcp/replies.js";
import { Owners } from "../../store/owners.js";
import { refuse } from "../decision.js";
import type { McpReader, McpStep } from "./reader.js";

const TASK_ID = key("", key("params", key("taskId")));

const UNAPPROVED_INPUT = refuse(
  "uncheckable",
  "This server has approvals, so input goes only to a task that a tool without one began through this gateway. " +
    "Cancel the task, and put all input into the arguments of a new call.",
);

export function tasks({ call, guarded, toolRule }: McpReader): McpStep | undefined {
  const { config, services, method, name } = call;
  if (!guarded || !services.store || !config.gate) return undefined;
  // Such tasks have no owner, so all are recorded under one. The colon keeps them apart from any agent's.
  const open = new Owners(services.store, `mcp:${name}`, "anyone", config.gate.idleMs);

  const check: McpStep = {
    readsBody: true,
    async admit({ body }) {
      const given = (await finishInTurns(scan(body, TASK_ID))).root.get("params")?.get("taskId");
      const id = given?.ambiguous ? undefined : given?.string();
      const [standing] = id === undefined ? [] : await open.look([{ kind: "task", id }]);
      return standing === "own" ? undefined : UNAPPROVED_INPUT;
    },
  };
  const note: McpStep = {
    async read({ answer }): Promise<undefined> {
      const id = answer?.outcome === "task" && newTaskIdOf(answer.reply);
      if (typeof id === "string") await services.attempt(open.claim([{ kind: "task", id }]));
    },
  };
  if (method === "tasks/update") return check;
  return method === "tools/call" && !toolRule?.approval ? note : undefined;
}
