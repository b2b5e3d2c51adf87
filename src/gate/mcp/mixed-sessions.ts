// The official Python SDK files all sessions' events together in its event store, and so replays other callers' events
// after a caller's own id. An id that is a random UUID, and that another session was given, proves that.
//
// Only that SDK's sessions are watched: it stores each event for one session, where another server may broadcast an id.
import { hash } from "node:crypto";
import type { GivenEvents, Receiver } from "../../store/given-events.js";
import { type Refusal, refuse } from "../decision.js";
import type { Demand } from "../reply/judge.js";
import { holdingLimit } from "../room.js";
import type { McpReader } from "./reader.js";
import { serversOwnId } from "./session.js";
import { backendOf } from "./session-address.js";

/** Python's `uuid4().hex`. */
const PYTHON_SESSION = /^[\da-f]{12}4[\da-f]{3}[89ab][\da-f]{15}$/;
/** Versions 4 and 7. Other ids, such as numbers, may rightly be the same in two sessions. */
const RANDOM_UUID = /^[\da-f]{8}-?[\da-f]{4}-?[47][\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$/i;
/** Kept as an event id is, so a server that has been mended is trusted again after a day. */
const MARK = "mixes sessions";

export const MIXES_SESSIONS = refuse(
  "reply_withheld",
  "This server replays one session's events to another, so its streams cannot be resumed. A call on this stream may " +
    "have run. The server must do without the Python SDK's event_store, or use FastMCP.",
);

export class MixedSessions {
  private isReplay = false;
  private isProved = false;
  private readonly unchecked: string[] = [];

  constructor(
    private readonly mcp: McpReader,
    private readonly given: GivenEvents,
  ) {}

  /** For a GET that names its own id. False if the server is known to mix. */
  async mayResume(eventId: string): Promise<boolean> {
    if (!this.isWatched(eventId)) return true;
    this.isReplay = (await this.given.look(this.server, MARK)) === undefined;
    if (!this.isReplay) this.mcp.call.services.monitor.mixesSessions(this.mcp.call);
    return this.isReplay;
  }

  /** The SDK writes an event's id before its data, so no data passes before `check` has seen that id. */
  get demand(): Demand | undefined {
    if (!this.isReplay) return undefined;
    const mapEventId = (eventId: string): string => {
      this.unchecked.push(eventId);
      return eventId;
    };
    return { holdBytes: 0, maxBytes: holdingLimit(this.mcp.call.config), text: "pass", edits: true, mapEventId };
  }

  /** Refuses the rest of the stream once an event has proved to be another session's. */
  async check(): Promise<Refusal | undefined> {
    const { call } = this.mcp;
    for (const eventId of this.unchecked.splice(0)) {
      if (this.isProved || !(await this.isAnothers(eventId))) continue;
      this.isProved = true;
      call.services.monitor.mixesSessions(call);
      await this.given.add({ ...this.server, owner: "" }, [MARK], "", true);
    }
    return this.isProved ? MIXES_SESSIONS : undefined;
  }

  /** Records that this session is given these ids. */
  async note(eventIds: readonly string[]): Promise<void> {
    const watched = eventIds.filter((eventId) => this.isWatched(eventId));
    if (watched.length > 0) await this.given.add(this.server, watched, this.sessionDigest);
  }

  /** A replay comes at once, and the store has just admitted its GET. So a later outage need not end the stream. */
  private async isAnothers(eventId: string): Promise<boolean> {
    if (!this.isReplay || !this.isWatched(eventId)) return false;
    const receiver = await this.given.look(this.server, eventId).catch((error) => {
      this.isReplay = false;
      return void this.mcp.call.services.monitor.failed(error);
    });
    return receiver !== undefined && receiver !== this.sessionDigest;
  }

  private isWatched(eventId: string): boolean {
    return RANDOM_UUID.test(eventId) && PYTHON_SESSION.test(this.sessionId);
  }

  private get sessionId(): string {
    return serversOwnId(this.mcp.session.key ?? this.mcp.session.id ?? "");
  }

  private get sessionDigest(): string {
    return hash("sha256", this.sessionId, "base64url");
  }

  /** Two names may lead to one server. */
  private get server(): Receiver {
    const { call } = this.mcp;
    return { owner: call.principal.key, scope: backendOf(call) + (call.target?.basePath ?? ""), isShared: true };
  }
}
