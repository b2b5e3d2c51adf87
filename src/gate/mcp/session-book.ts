// What the gate keeps of sessions, as one call sees it: records in the store, or else seals on the ids themselves.
import type { Pairs } from "../../extproc/exchange.js";
import type { SessionAddress } from "./session-address.js";

export interface EnteredSession {
  /** As `Session.key`. */
  readonly key: string | undefined;
  /** The request is for an address that an HTTP+SSE stream announced. */
  readonly isAnnounced: boolean;
  /** As those of `Session`. */
  readonly serversId: string | undefined;
  readonly aliasPrefix: string | undefined;
  /** The headers with which the server gets its own id. */
  readonly set: Pairs;
}

export interface SessionBook {
  /** Undefined if the request names, or may name, a session that is not the caller's. */
  enter(): Promise<EnteredSession | undefined>;
  /** The server gives the caller this id. Returns what the client gets, or undefined if the id is another's. */
  open(id: string): Promise<string | undefined>;
  /** The reply that has opened this session has event ids, so its server has an event store. */
  noteEventStore(key: string): Promise<void>;
  /** As `open`, for the address of an HTTP+SSE session. */
  announce(address: SessionAddress): Promise<{ readonly key: string; readonly address: SessionAddress } | undefined>;
  end(key: string): Promise<void>;
}
