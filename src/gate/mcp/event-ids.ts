// A server replays its events to whoever names one in Last-Event-ID. So it gets that header only from the caller to whom
// the gate gave the id, in the same session. Any other request goes on without it, and so has nothing replayed.
import type { Headers } from "../../extproc/exchange.js";
import type { GivenEvents, Receiver } from "../../store/given-events.js";
import type { GateCall } from "../call.js";
import type { Change, Refusal } from "../decision.js";
import type { Demand } from "../reply/judge.js";
import { holdingLimit } from "../room.js";
import type { Purpose } from "../seal.js";
import type { Deciding } from "../step.js";
import type { McpMessage, McpReader, McpStep } from "./reader.js";
import { ResumedCall } from "./resumed-call.js";
import { needsSeal } from "./session-sealed.js";

const EVENT_HEADER = "last-event-id";

const NOT_RESUMED: Change = { kind: "change", remove: [EVENT_HEADER] };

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
    const named = this.mcp.call.headers.get(EVENT_HEADER);
    if (named === undefined) return undefined;
    return this.mcp.isResuming ? this.resume(named.trim()) : NOT_RESUMED;
  }

  read({ document }: McpMessage): undefined {
    this.resumed.read(document);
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

  /** The events that answer `initialize` belong to the session that it opens. */
  protected get receiver(): Receiver {
    const { call, session } = this.mcp;
    return { owner: call.principal.key, scope: JSON.stringify([call.name, session.key ?? session.id]) };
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

  async beforePassing(eventIds: readonly string[]): Promise<void> {
    if (eventIds.length === 0) return;
    this.given.add(this.receiver, eventIds, this.resumed.word);
    this.hasIds = true;
    this.lastId = eventIds.at(-1);
  }

  /** The last id of a quiet stream may have expired, or have made room for those of the caller's other streams. */
  finish(): void {
    if (this.lastId !== undefined && this.mcp.progress.outcome === undefined)
      this.given.add(this.receiver, [this.lastId], this.resumed.word);
  }

  protected async resume(eventId: string): Promise<Change | Refusal | undefined> {
    // The resumption step has found the call by this id, for this caller and session.
    const found = this.mcp.progress.pending ?? (await this.given.find(this.receiver, eventId));
    if (found === undefined) return NOT_RESUMED;
    this.lastId = eventId;
    return this.resumed.admit(found);
  }
}

/** With no store, the caller and the session are sealed into each id. */
class SealedIds extends EventIds {
  private isStream = false;

  checkReplyHead(_: number, headers: Headers): undefined {
    this.isStream = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
  }

  beginReply(): Demand | undefined {
    if (!this.isStream) return undefined;
    const { services, config } = this.mcp.call;
    const mapEventId = (eventId: string): string => {
      this.hasIds = true;
      return services.seal.close(this.purpose, `${this.resumed.word}\n${eventId}`);
    };
    return { holdBytes: 0, maxBytes: holdingLimit(config), text: "pass", edits: true, mapEventId };
  }

  protected async resume(sealed: string): Promise<Change | Refusal> {
    const [word = "", eventId] = this.mcp.call.services.seal.open(this.purpose, sealed)?.split("\n") ?? [];
    if (eventId === undefined) return NOT_RESUMED;
    return this.resumed.admit(word) ?? { kind: "change", set: [[EVENT_HEADER, eventId]] };
  }

  private get purpose(): Purpose {
    const { owner, scope } = this.receiver;
    return ["event", scope, owner];
  }
}
