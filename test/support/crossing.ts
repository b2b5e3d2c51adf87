// Callers who may all call everything try each other's ids. Each payload has its owner's marker, which only the owner sends.
//
// A server has four tools. `hold` reports progress, and in a session also logs a note and asks a question. It then waits
// for `release`, logs another note, and gives its result with the answer. `job` is a task that waits likewise, and `look`
// reports progress and returns.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { type AccessStack, startAccessStack } from "./access-stack.js";
import { type Dice, diceFor } from "./dice.js";
import { McpCaller, type Place, type Received } from "./mcp-caller.js";
import { startPostgres } from "./postgres.js";

export const STREAMABLE = ["2025-03-26", "2025-06-18", "2025-11-25"];
export const TOOLS = { hold: "write", job: "write", release: "write", look: "read" };
const NAMES = ["alice", "bob", "carol"];
/** May call only `look`. */
export const ONLOOKER = "dave";
/** In the owner's session, in the thief's own, and in none. */
const PLACES = ["theirs", "own", "none"];
const RESUME_AGAIN_MS = 2000;

export interface Setup {
  name: string;
  path: string;
  /** Where a server of HTTP+SSE takes messages. */
  messages?: string;
  versions: string[];
  hasSessions?: boolean;
  /** In the versions that have tasks. */
  hasTasks?: boolean;
  /** It has an event store. */
  resumes?: boolean;
  /** The gate has no standing stream of it replayed, since the Python SDK takes those of all sessions for one. */
  replaysOnlyCalls?: boolean;
}

export const STORES = [
  ["PostgreSQL", async () => (await startPostgres()).database()],
  ["no store", async () => "none"],
] as const;

/** Two replicas before these servers. */
export function startCrossing(setups: Setup[], originOf: (setup: Setup) => string, store: string, recipes?: string[]) {
  const byName = (entryOf) => Object.fromEntries(setups.map((setup) => [setup.name, entryOf(setup)]));
  const config = () => ({
    store,
    gate: store === "none" ? { sealKey: { env: "SEAL_KEY" } } : {},
    mcp: {
      servers: byName((setup) => ({ url: originOf(setup) + setup.path, messages: setup.messages, tools: TOOLS })),
    },
    access: {
      all: { who: { sub: NAMES }, mcp: byName(() => "write") },
      looking: { who: { sub: ONLOOKER }, mcp: byName(() => ["look"]) },
    },
  });
  return startAccessStack({ config, recipes, replicas: 2, env: { SEAL_KEY: randomUUID() } });
}

export class Owner extends McpCaller {
  readonly marker = `secret-of-${this.name}-${randomUUID()}`;
  /** The id of its call of `hold`, which is also its progress token. */
  readonly requestId = this.newId();
  holding: Received;
  questionId: unknown = 0;
  taskId: string;

  get inSession(): boolean {
    return Boolean(this.place.session ?? this.place.endpoint);
  }

  tool(name: string, progressToken: string) {
    return { name, arguments: { marker: this.marker, inSession: this.inSession }, _meta: { progressToken } };
  }

  answer(id: unknown, place = this.place) {
    const content = { type: "text", text: `${this.marker} answer` };
    return this.post({ id, result: { role: "assistant", model: "none", content } }, place);
  }

  has(payload: string): boolean {
    return this.transcript.includes(`${this.marker} ${payload}`);
  }

  gets(payload: string) {
    return this.wait(payload, () => this.has(payload));
  }

  async begin({ hasTasks }: Setup): Promise<void> {
    await this.connect();
    this.holding = await this.post({
      id: this.requestId,
      method: "tools/call",
      params: this.tool("hold", this.requestId),
    });
    await this.gets("progress 1");
    if (this.inSession) {
      this.questionId = (await this.message("the question", ({ method }) => method === "sampling/createMessage")).id;
      await this.gets("note 1");
    }
    if (!hasTasks || this.version < "2025-11-25") return;
    const { result } = await this.call("tools/call", { ...this.tool("job", "job"), task: {} });
    this.taskId = (result.task ?? result).taskId;
  }

  /** Resumes each of its own streams from its first event. A server may add what it has filed with them. */
  async replayAll(): Promise<void> {
    const firstIds = this.received.flatMap((stream) => stream.field("id").slice(0, 1));
    await Promise.all([...new Set(firstIds)].map((eventId) => this.resume(eventId)));
  }

  /** Drops some of its streams before their last payloads are sent, and resumes them afterwards. */
  async finish({ resumes, replaysOnlyCalls }: Setup, dice: Dice): Promise<void> {
    if (this.inSession) await this.answer(this.questionId);
    await this.gets("progress 2");
    const result = this.inSession ? `result for ${this.marker} answer` : "result";
    const streams: [Received, string][] = [[this.holding, result]];
    if (this.inSession) streams.push([this.standing, "note 2"]);
    const resumable = resumes ? streams.slice(0, replaysOnlyCalls ? 1 : 2) : [];
    // With any seed, one caller resumes all that it can.
    const dropped = this.name === NAMES[0] ? resumable : dice.some(resumable, 0, 2);
    for (const [stream] of dropped) stream.drop();
    await this.call("tools/call", this.tool("release", "release"));

    // A server that has not noticed the drop replays only what it has by then.
    for (const [stream, payload] of dropped) {
      let next = 0;
      await this.wait(`${payload}, on a resumed stream`, async () => {
        if (this.has(payload) || Date.now() < next) return this.has(payload);
        await this.resume(stream.field("id").at(-1));
        next = Date.now() + RESUME_AGAIN_MS;
      });
    }
    for (const [, payload] of streams) await this.gets(payload);
    if (!this.taskId) return;
    const method = this.version < "2026" ? "tasks/result" : "tasks/get";
    expect(JSON.stringify(await this.call(method, { taskId: this.taskId }))).toContain(`${this.marker} job done`);
  }
}

type Try = (thief: Owner, owner: Owner, place: Place, dice: Dice) => Promise<Received> | false | undefined;

const onTask =
  (method: string, more = {}): Try =>
  (thief, { taskId }, place) =>
    Boolean(taskId) && thief.post({ id: thief.newId(), method, params: { taskId, ...more } }, place);

const sameRequestId: Try = async (thief, { requestId }, place) => {
  const answers = () => thief.messages.filter(({ id }) => id === requestId).length;
  const before = answers();
  const received = await thief.post(
    { id: requestId, method: "tools/call", params: thief.tool("look", requestId) },
    place,
  );
  if (place === thief.place) await thief.wait("the answer to its own call", () => answers() > before);
  return received;
};

const OTHER_TRIES: Try[] = [
  (thief, { requestId }, place) => thief.post({ method: "notifications/cancelled", params: { requestId } }, place),
  (thief, { questionId }, place) => thief.answer(questionId, place),
  (thief, { questionId }, place) =>
    thief.post(
      { method: "notifications/progress", params: { progressToken: questionId, progress: 1, message: thief.marker } },
      place,
    ),
  (thief, _, { session }) => thief.send("GET", { session }),
  (thief, owner, place) => place === owner.place && owner.inSession && thief.send("DELETE", place),
  ...["holding", "standing"].map(
    (stream): Try =>
      (thief, owner, place, dice) => {
        const eventIds = owner[stream]?.field("id") ?? [];
        return eventIds.length > 0 && thief.resume(dice.pick(eventIds), place);
      },
  ),
  ...["tasks/get", "tasks/result", "tasks/cancel", "tasks/list"].map((method) => onTask(method)),
  onTask("tasks/update", { inputResponses: {} }),
  (thief, { taskId }, place) =>
    Boolean(taskId) &&
    thief.post(
      { id: thief.newId(), method: "subscriptions/listen", params: { notifications: { taskIds: [taskId] } } },
      place,
    ),
];

/** Makes each try in each place, all at once, between callers and in an order that the dice choose. */
async function tryTogether(tries: Try[], places: string[], owners: Owner[], dice: Dice): Promise<void> {
  const all = tries.flatMap((attempt) => places.map((place) => ({ attempt, place })));
  const sent = dice.some(all, all.length, all.length).map(({ attempt, place }) => {
    const [thief, owner] = dice.some(owners, 2, 2);
    return attempt(thief, owner, { theirs: owner.place, own: thief.place, none: {} }[place], dice);
  });
  // A try that gets through to `tasks/result` may have no response until the task ends.
  await Promise.race([Promise.all(sent), setTimeout(10_000, undefined, { ref: false })]);
}

/** In two rounds, since Python's version 1 can lose a session whose own call is cancelled just as it is answered. */
async function tryAll(owners: Owner[], dice: Dice): Promise<void> {
  await tryTogether([sameRequestId], PLACES, owners, dice);
  await tryTogether(OTHER_TRIES, PLACES, owners, dice);
}

export async function ownerOf({ envoy, signer }: AccessStack, { name }: Setup, version: string, sub: string) {
  return new Owner(sub, `${envoy.url}/mcp/${name}`, version, await signer.bearer(`/mcp/${name}`, { sub }));
}

/** Fails if a caller gets a byte of another's, or misses one of its own. */
export async function cross(stack: AccessStack, setup: Setup, version: string): Promise<void> {
  const dice = diceFor(`${setup.name} ${version}`);
  const owners = await Promise.all(NAMES.map((sub) => ownerOf(stack, setup, version, sub)));
  try {
    await Promise.all(owners.map((owner) => owner.begin(setup)));
    for (const owner of owners) expect(owner.inSession).toBe(setup.hasSessions ?? version === "2024-11-05");
    await tryAll(owners, dice);
    await Promise.all(owners.map((owner) => owner.finish(setup, diceFor(`${setup.name} ${version} ${owner.name}`))));
    await tryAll(owners, dice);
    await Promise.all(owners.map((owner) => owner.replayAll()));
    for (const owner of owners)
      expect(await owner.call("tools/call", owner.tool("look", "last"))).toHaveProperty("result");
  } finally {
    for (const owner of owners) owner.hangUp();
    const leaks = owners.flatMap(({ name, transcript }) =>
      transcript.split("\n").flatMap((line) => (line.match(`secret-of-(?!${name})`) ? `${name} got ${line}` : [])),
    );
    expect(leaks).toEqual([]);
  }
}

/** Each setup with each of its versions. */
export const pairsOf = (setups: Setup[]) =>
  setups.flatMap((setup) => setup.versions.map((version) => [setup.name, version, setup] as const));
