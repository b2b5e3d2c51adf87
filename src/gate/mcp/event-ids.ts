// A server replays its events to whoever names one in Last-Event-ID. So it gets that header only from the caller to whom
// the gate gave the id, in the same session. Any other request goes on without it, and so has nothing replayed.
import type { Headers } from "../../extproc/exchange.js";
import type { EventReceiver, GivenEvents } from "../../store/given-events.js";
import { errorBodyOf, type GateCall } from "../call.js";
import { type Change, type Refusal, refuse, withStatus } from "../decision.js";
import { eventText, isEventStream, OWN_STREAM_HEADERS } from "../reply/event-outlet.js";
import type { Demand } from "../reply/judge.js";
import type { Purpose } from "../seal.js";
import { storeFailed } from "../services.js";
import type { Deciding } from "../step.js";
import { editingDemand } from "./demands.js";
import type { McpMessage, McpReader, McpStep } from "./reader.js";
import { ResumedCall } from "./resumed-call.js";
import { isOfPythonSdk } from "./session.js";
import { needsSeal } from "./session-sealed.js";

const EVENT_HEADER = "last-event-id";

const NOT_RESUMED: Change = { kind: "change", remove: [EVENT_HEADER] };

const NOT_APART = refuse(
  "reply_withheld",
  "This call cannot be resumed, since its server might replay other sessions' events with it. The call may have run. " +
    "Start a new session, and send its requests only once initialize is answered.",
);

export const namedEventId = ({ call }: McpReader): string => String(call.headers.get(EVENT_HEADER)).trim();

/** The events that answer `initialize` belong to the session that it opens. */
function receiverOf({ call, session }: McpReader): EventReceiver {
  return {
    owner: call.principal.key,
    scope: JSON.stringify([call.name, session.serversId ?? session.key ?? session.id]),
  };
}

const words = new WeakMap<McpReader, Promise<string | undefined> | undefined>();

/** What the store keeps with the id that a GET names, if this caller was given it. Two steps share the one lookup. */
export async function wordOfNamedEvent(mcp: McpReader): Promise<string | undefined> {
  if (!words.has(mcp)) words.set(mcp, mcp.call.services.givenEvents?.find(receiverOf(mcp), namedEventId(mcp)));
  return words.get(mcp);
}

/**
 * For a GET whose session or id the store cannot check. The official clients give a stream up for good after two 503s,
 * but come back for as long as it ends with an id. They skip an event named `error`.
 */
export function comeBackLater(mcp: McpReader, error: unknown): Refusal {
  const { failure } = storeFailed(mcp.call.services, error);
  const json = `id: ${namedEventId(mcp)}\n${eventText("error", errorBodyOf(mcp.call, failure))}`;
  return { ...withStatus(failure, 200), json, headers: OWN_STREAM_HEADERS };
}

export function eventIds(mcp: McpReader): McpStep | undefined {
  const { givenEvents } = mcp.call.services;
  if (givenEvents) return new RecordedIds(mcp, givenEvents);
  return needsSeal(mcp.call) ? new SealedIds(mcp) : undefined;
}

abstract class EventIds implements McpStep {
  readonly readsReply: boolean;
  /** The client may come back with an id of this response. */
  protected hasIds = false;
  protected readonly resumed: ResumedCall;

  constructor(protected readonly mcp: McpReader) {
    this.readsReply = mcp.call.method === "stream";
    this.resumed = new ResumedCall(mcp);
  }

  admit(): Deciding<Change | Refusal> {
    if (!this.mcp.call.headers.has(EVENT_HEADER)) return undefined;
    if (!this.mcp.isResuming) return NOT_RESUMED;
    return this.resume(namedEventId(this.mcp)).catch((error) => comeBackLater(this.mcp, error));
  }

  read({ document }: McpMessage): Deciding<Refusal> {
    this.resumed.read(document);
    return undefined;
  }

  judgeAgain(now: GateCall): Refusal | undefined {
    return this.resumed.judge(now);
  }

  resumedId(): string | undefined {
    return this.resumed.awaitedId;
  }

  /** An id that passes unseen would be of no use to the client. */
  mayLeave(lastChance: boolean): boolean {
    return lastChance || !this.hasIds || this.mcp.progress.outcome !== undefined;
  }

  /** For a GET whose id is the caller's own. Undefined if the server may have that id. */
  protected admitOwn(word: string): Change | Refusal | undefined {
    const { session, progress } = this.mcp;
    const refusal = this.resumed.admit(word);
    if (refusal || !isOfPythonSdk(session.serversId) || progress.isAliased) return refusal;
    // A call's result would never come, so its client is told. A standing stream can go on from here.
    return this.resumed.awaitedId === undefined ? NOT_RESUMED : NOT_APART;
  }

  protected abstract resume(eventId: string): Promise<Change | Refusal | undefined>;
}

/** With a store, ids pass unchanged. */
class RecordedIds extends EventIds {
  private lastId: string | undefined;

  constructor(
    mcp: McpReader,
    private readonly given: GivenEvents,
  ) {
    super(mcp);
  }

  /** An audited call's ids are written first, so that its result is recorded even if this gate is killed. */
  async beforePassing(eventIds: readonly string[]): Promise<void> {
    if (eventIds.length === 0) return;
    this.hasIds = true;
    this.lastId = eventIds.at(-1);
    const { pending, outcome } = this.mcp.progress;
    const isDurable = pending?.isAudited === true && outcome === undefined;
    await this.given.add(receiverOf(this.mcp), eventIds, this.resumed.word, isDurable);
  }

  /** The last id of a quiet stream may have expired, or have made room for those of the caller's other streams. */
  async finish(): Promise<void> {
    if (this.lastId !== undefined && this.mcp.progress.outcome === undefined)
      await this.given.add(receiverOf(this.mcp), [this.lastId], this.resumed.word);
  }

  protected async resume(eventId: string): Promise<Change | Refusal | undefined> {
    const word = await wordOfNamedEvent(this.mcp);
    if (word === undefined && !this.mcp.progress.pending) return NOT_RESUMED;
    this.lastId = eventId;
    return this.admitOwn(word ?? "");
  }
}

/** With no store, the caller and the session are sealed into each id. */
class SealedIds extends EventIds {
  private isStream = false;

  checkReplyHead(_: number, headers: Headers): undefined {
    this.isStream = isEventStream(headers);
  }

  beginReply(): Demand | undefined {
    if (!this.isStream) return undefined;
    const { services } = this.mcp.call;
    const mapEventId = (eventId: string): string => {
      this.hasIds = true;
      return services.seal.close(this.purpose, `${this.resumed.word}\n${eventId}`);
    };
    return { mapEventId, ...editingDemand(this.mcp.call, 0) };
  }

  protected async resume(sealed: string): Promise<Change | Refusal> {
    const [word = "", eventId] = this.mcp.call.services.seal.open(this.purpose, sealed)?.split("\n") ?? [];
    if (eventId === undefined) return NOT_RESUMED;
    return this.admitOwn(word) ?? { kind: "change", set: [[EVENT_HEADER, eventId]] };
  }

  private get purpose(): Purpose {
    const { owner, scope } = receiverOf(this.mcp);
    return ["event", scope, owner];
  }
}
