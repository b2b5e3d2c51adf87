// A session belongs to the caller to whom the server gave it. To anyone else it is one that does not exist.
import type { Headers } from "../../extproc/exchange.js";
import { MAX_PROOF_BYTES, saysSessionIsUnknown } from "../../mcp/unknown-session.js";
import { StoreError } from "../../store/engine.js";
import { type Change, type Refusal, refuse } from "../decision.js";
import { comeBackLater } from "./event-ids.js";
import type { McpReader, McpStep } from "./reader.js";
import { SESSION_HEADER, serversOwnId } from "./session.js";
import type { EnteredSession, SessionBook } from "./session-book.js";
import { needsSeal, SealedSessions } from "./session-sealed.js";
import { StoredSessions } from "./session-stored.js";

const REASON = "session_not_found";
/** Word for word as the official servers say it, since some clients go by the words. */
const NO_SESSION: Refusal = {
  ...refuse(REASON, "The session is not this caller's, or has ended. The client must start a new one."),
  json: JSON.stringify({
    jsonrpc: "2.0",
    id: null,
    error: { code: -32001, message: "Session not found", data: { reason: REASON } },
  }),
};

export const SESSION_IS_TAKEN = refuse(
  "reply_withheld",
  "The server gave out the id of a session that it had given out before, so its reply is withheld. Try again. The " +
    "server must give each session an id of its own.",
);

const WITHOUT_ID: Change = { kind: "change", remove: [SESSION_HEADER] };

/** CGI and its heirs read `_` and `.` in a header's name as `-`. */
function hasLookalike(headers: Headers): boolean {
  for (const name of headers.keys()) {
    if (name.length === SESSION_HEADER.length && name !== SESSION_HEADER && /^mcp.session.id$/.test(name)) return true;
  }
  return false;
}

/** A server and its framework may each set the header. */
function idIn(headers: Headers): string | undefined {
  const value = headers.get(SESSION_HEADER);
  const [first, ...others] = value?.split(",") ?? [];
  return (others.every((other) => other.trim() === first) ? first : value) || undefined;
}

/** Undefined where the server's ids pass as they are. */
export function sessionBook({ call, session }: McpReader): SessionBook | undefined {
  const { holdings } = call.services;
  if (holdings) return new StoredSessions(call, session, holdings);
  return needsSeal(call) ? new SealedSessions(call, session) : undefined;
}

export function ownSession(mcp: McpReader): McpStep | undefined {
  const book = sessionBook(mcp);
  return book && new OwnSession(mcp, book);
}

class OwnSession implements McpStep {
  /** Only a reply to `initialize` opens a session, and one within a session may give it another id. */
  readonly readsReply: boolean;
  private entry: EnteredSession | undefined;
  /** The key of the session that this reply has opened, until the reply has shown an event id. */
  private opened: string | undefined;
  /** What has come of a 404, while that may still be the proof that the session is unknown. */
  private notFound: Uint8Array[] | undefined;
  private notFoundBytes = 0;

  constructor(
    private readonly mcp: McpReader,
    private readonly book: SessionBook,
  ) {
    this.readsReply = mcp.call.method === "initialize" || mcp.session.id !== undefined;
  }

  checkHead(): Promise<Refusal | undefined> {
    const entering = this.enter();
    return this.mcp.isResuming ? entering.catch((error) => comeBackLater(this.mcp, error)) : entering;
  }

  admit(): Change | undefined {
    const set = this.entry?.set ?? [];
    // A server could take the empty text for an id that all callers share.
    if (this.mcp.call.headers.get(SESSION_HEADER) === "") return { ...WITHOUT_ID, set };
    return set.length > 0 ? { kind: "change", set } : undefined;
  }

  async checkReplyHead(status: number, headers: Headers): Promise<Refusal | Change | undefined> {
    const { call, session } = this.mcp;
    const hasEnded = status < 300 && call.headers.get(":method") === "DELETE";
    if (hasEnded) await this.end();
    if (status === 404 && session.id !== undefined) this.notFound = [];

    const id = idIn(headers);
    if (id === undefined) return undefined;
    if (!this.readsReply || hasEnded || status >= 300) return WITHOUT_ID;
    try {
      const given = await this.book.open(id);
      if (given === undefined) return SESSION_IS_TAKEN;
      session.key = given;
      session.serversId = serversOwnId(id);
      if (session.id === undefined) this.opened = given;
      return given === headers.get(SESSION_HEADER) ? undefined : { kind: "change", set: [[SESSION_HEADER, given]] };
    } catch (error) {
      if (!(error instanceof StoreError) || call.method === "initialize") throw error;
      // The call has run, so its result passes. The client keeps the id that it has.
      call.services.monitor.failed(error);
      return WITHOUT_ID;
    }
  }

  async beforePassing(eventIds: readonly string[], isLast: boolean, chunk: Uint8Array): Promise<void> {
    const opened = eventIds.length > 0 ? this.opened : undefined;
    if (opened !== undefined) {
      this.opened = undefined;
      await this.mcp.call.services.attempt(this.book.noteEventStore(opened));
    }
    this.notFoundBytes += chunk.length;
    if (this.notFoundBytes > MAX_PROOF_BYTES) this.notFound = undefined;
    this.notFound?.push(chunk);
    if (!isLast || !this.notFound || !saysSessionIsUnknown(404, Buffer.concat(this.notFound))) return;
    this.mcp.session.isUnknownToServer = true;
    await this.end();
  }

  private async enter(): Promise<Refusal | undefined> {
    const { call, session } = this.mcp;
    const isAmbiguous = session.idsInQuery.length > 1 || hasLookalike(call.headers);
    this.entry = isAmbiguous ? undefined : await this.book.enter();
    if (!this.entry) return NO_SESSION;
    session.key = this.entry.key;
    session.serversId = this.entry.serversId;
    session.aliasPrefix = this.entry.aliasPrefix;
    session.isOldTransport ||= this.entry.isAnnounced;
    return undefined;
  }

  private async end(): Promise<void> {
    const { call, session } = this.mcp;
    if (session.key !== undefined) await call.services.attempt(this.book.end(session.key));
  }
}
