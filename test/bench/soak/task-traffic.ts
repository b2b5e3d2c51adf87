// Callers who start, read, list and cancel tasks, and who try the same on each other's.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { diceFor } from "../../support/dice.js";
import { rpc } from "../../support/http.js";
import { checks } from "./checks.js";
import { repeatMany } from "./clock.js";
import { PLANNER, WORKER } from "./editions.js";
import { expectAnswer } from "./outages.js";
import { caseOf, signedBy } from "./witness.js";

const PATH = `/a2a/${PLANNER}`;
const CALLERS = ["ann", "bob", "cat", "dan"];
const TASK_NOT_FOUND = -32001;
const LISTED = 12;

const taskIn = (id, state) => ({ id, contextId: id, status: { state: `TASK_STATE_${state}` } });

export function taskTraffic(client) {
  const dice = diceFor("soak tasks");
  /** The newest tasks whose owners were told of them. */
  let recent = [];

  const as = (sub, method, params, run) =>
    client({
      ...signedBy({ sub, roles: WORKER }, PATH),
      request: { path: PATH, body: rpc(method, params) },
      asks: { protocol: "a2a", method },
      run,
    });

  /** A call that must run. Resolves to it if its result came back. */
  async function own(sub, method, params, result) {
    const call = await as(sub, method, params, () => result);
    expectAnswer(call, call.json?.result !== undefined);
    return call.json?.result && call;
  }

  async function trespass(sub, method, params) {
    const call = await as(sub, method, params, () => checks.ownership.fault("one arrived", { sub, method, params }));
    const isRefused = call.json?.error?.code === TASK_NOT_FOUND;
    checks.ownership.count();
    expectAnswer(call, isRefused);
    if (isRefused) call.leavesRow("refused");
  }

  async function list(sub) {
    const offered = recent;
    const call = await own(sub, "ListTasks", {}, { tasks: offered.map(({ id }) => taskIn(id, "WORKING")) });
    if (!call) return;
    const shown = call.json.result.tasks.map(({ id }) => id);
    const due = offered.filter(({ owner }) => owner === sub).map(({ id }) => id);
    checks.ownership.judge(isDeepStrictEqual(shown, due), "a wrong list", { ...caseOf(call), shown, due });
  }

  async function lifeOfTask() {
    const [owner, stranger] = dice.some(CALLERS, 2, 2);
    const id = randomUUID();
    const started = await own(owner, "SendMessage", { message: { messageId: id } }, { task: taskIn(id, "WORKING") });
    if (!started) return;
    started.leavesRow("task_state");
    recent = [...recent, { id, owner }].slice(-LISTED);
    await Promise.all([
      own(owner, "GetTask", { id }, taskIn(id, "WORKING")),
      trespass(stranger, dice.pick(["GetTask", "CancelTask"]), { id }),
      trespass(stranger, "SendMessage", { message: { taskId: id } }),
      list(dice.pick(CALLERS)),
    ]);
    (await own(owner, "CancelTask", { id }, taskIn(id, "CANCELED")))?.leavesRow("task_state");
  }

  return repeatMany(2, 100, lifeOfTask);
}
