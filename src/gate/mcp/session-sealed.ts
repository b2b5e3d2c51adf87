// With no store, the client gets a session's id sealed together with its owner, and the server gets its own id back.
import { isUnder } from "../../base/paths.js";
import { ANONYMOUS } from "../../identity/principal.js";
import { aliasPrefixFrom } from "../../mcp/alias.js";
import { FROM_ROOT } from "../../routing/message-paths.js";
import type { GateCall } from "../call.js";
import type { Purpose } from "../seal.js";
import { isOfPythonSdk, SESSION_HEADER, type Session, serversOwnId, sessionParameters } from "./session.js";
import { addressAt, backendOf, canonical, isPlain, type SessionAddress, written, zonesOf } from "./session-address.js";
import type { EnteredSession, SessionBook } from "./session-book.js";

/**
 * Callers with no token are all one, so a key of this process would only tie them to it. A key that everybody knows
 * would be worse than none, since the gate trusts what it unseals.
 */
export function needsSeal({ principal, config }: GateCall): boolean {
  return principal !== ANONYMOUS || config.auth !== undefined || config.gate?.sealKey !== undefined;
}

/**
 * The zones in which a server has announced an address in which no parameter's name shows the session. Only a replica
 * that saw the announcement knows them. That is enough, since no client knows the server's ids.
 */
const unnamed = new Set<string>();

export class SealedSessions implements SessionBook {
  constructor(
    private readonly call: GateCall,
    private readonly session: Session,
  ) {}

  async enter(): Promise<EnteredSession | undefined> {
    const { call } = this;
    const { seal } = call.services;
    const { id, idsInQuery } = this.session;
    const [sealedAddress] = idsInQuery;
    const address = addressAt(call, call.path, call.query);
    const set: [string, string][] = [];
    let serversId: string | undefined;
    if (id !== undefined) {
      const inner = seal.open(this.purpose(), id);
      if (inner === undefined) return undefined;
      set.push([SESSION_HEADER, inner]);
      serversId = serversOwnId(inner);
    }
    if (sealedAddress !== undefined) {
      const inner = seal.open(this.purpose(address), sealedAddress);
      if (inner === undefined) return undefined;
      set.push([":path", inner]);
    } else if (unnamed.size > 0 && call.method !== "stream" && !isPlain(address)) {
      if (zonesOf(call, address).some((zone) => unnamed.has(zone))) return undefined;
    }
    // No caller sees the server's own id, so none can work this out.
    const aliasPrefix = serversId && isOfPythonSdk(serversId) ? aliasPrefixFrom(serversId) : undefined;
    return { key: id ?? sealedAddress, isAnnounced: sealedAddress !== undefined, serversId, aliasPrefix, set };
  }

  async open(id: string): Promise<string> {
    return this.call.services.seal.close(this.purpose(), id);
  }

  /** The id has been sealed by now, so `enter` takes every session for one with an event store. */
  async noteEventStore(): Promise<void> {}

  /** Envoy has picked the route before the gate puts the address back, so the client's must lie on the same one. */
  async announce(inner: SessionAddress): Promise<{ key: string; address: SessionAddress }> {
    const [[name] = []] = sessionParameters(inner.query);
    if (name === undefined) unnamed.add(zonesOf(this.call, inner)[0]);
    const mayHoldId = name === undefined && inner.rest.length > 1 && !isUnder(inner.rest, FROM_ROOT);
    const outer = mayHoldId ? { ...inner, rest: "/messages" } : inner;
    const key = this.call.services.seal.close(this.purpose(outer), written(inner));
    return { key, address: { ...outer, query: `${name ?? "sessionId"}=${key}` } };
  }

  /** Only the server knows that it has ended. */
  async end(): Promise<void> {}

  private purpose(address?: SessionAddress): Purpose {
    const { call } = this;
    const path = address ? address.base + canonical({ ...address, query: "" }) : "";
    return ["session", call.name, backendOf(call), call.principal.key, path];
  }
}
