// With a store, a session's id passes unchanged, and a record says whose it is.
import { hash, randomUUID } from "node:crypto";
import { aliasPrefixFrom } from "../../mcp/alias.js";
import type { Holding, Holdings } from "../../store/holdings.js";
import type { GateCall } from "../call.js";
import { isOfPythonSdk, SESSION_HEADER, type Session, serversOwnId, sessionParameters } from "./session.js";
import { addressAt, backendOf, canonical, isPlain, type SessionAddress, zonesOf } from "./session-address.js";
import type { EnteredSession, SessionBook } from "./session-book.js";

/** A session is good only under the name, and needs no further check at the address, at which it was opened. */
type Origin = [name: string, place: string, aliasPrefix?: string];

const fingerprint = (address: SessionAddress): string =>
  isPlain(address) ? "" : hash("sha256", canonical(address), "base64url");

/** The record that a server announces addresses in this zone in which no parameter's name shows the session. */
const unnamedIn = (zone: string): Holding => ({ kind: "unnamed sessions", scope: zone, id: "", owner: "" });

export class StoredSessions implements SessionBook {
  private readonly address: SessionAddress;
  /** Where the request's own session was opened. */
  private place: string | undefined;

  constructor(
    private readonly call: GateCall,
    private readonly session: Session,
    private readonly holdings: Holdings,
  ) {
    this.address = addressAt(call, call.path, call.query);
  }

  async enter(): Promise<EnteredSession | undefined> {
    const { id, idsInQuery } = this.session;
    const origins = await Promise.all([id ?? [], idsInQuery].flat().map((each) => this.find(each)));
    const places = origins.map((origin) => origin?.[1]);
    if (places.includes(undefined)) return undefined;
    this.place = places[0];
    // Two headers read as one id here, and as two to some servers.
    const set = id?.includes(",") ? ([[SESSION_HEADER, id]] as const) : [];
    const serversId = id && serversOwnId(id);
    const entry = { key: id ?? idsInQuery[0], isAnnounced: false, serversId, aliasPrefix: origins[0]?.[2], set };
    if (this.call.method === "stream" || isPlain(this.address) || places.includes(fingerprint(this.address)))
      return entry;

    // Any other address costs a lookup, on every server, so its calls get a 503 while the store is down.
    const key = canonical(this.address);
    const marks = zonesOf(this.call, this.address).map((zone) => this.holdings.find(unnamedIn(zone)));
    const [own, ...unnamed] = await Promise.all([this.find(key), ...marks]);
    if (own !== undefined) return { ...entry, key, isAnnounced: true };
    return unnamed.every((mark) => mark === undefined) ? entry : undefined;
  }

  async open(id: string): Promise<string | undefined> {
    if (id === this.session.id) return id;
    return (await this.claim(id, this.place ?? fingerprint(this.address))) ? id : undefined;
  }

  /** The prefix is random, or a caller who knew this id could send requests under the session's aliases. */
  async noteEventStore(id: string): Promise<void> {
    if (!isOfPythonSdk(this.session.serversId)) return;
    const origin: Origin = [this.call.name, fingerprint(this.address), aliasPrefixFrom(randomUUID())];
    await this.holdings.amend(this.holding(id), JSON.stringify(origin));
  }

  async announce(address: SessionAddress): Promise<{ key: string; address: SessionAddress } | undefined> {
    const [[, id] = []] = sessionParameters(address.query);
    const key = id ?? canonical(address);
    if (id === undefined) {
      const mark = unnamedIn(zonesOf(this.call, address)[0]);
      await this.holdings.claim(mark);
      this.holdings.keep(mark, this.call.signal);
    }
    return (await this.claim(key, fingerprint(address))) ? { key, address } : undefined;
  }

  end(key: string): Promise<void> {
    return this.holdings.release(this.holding(key));
  }

  private holding(id: string): Holding {
    return { kind: "session", scope: backendOf(this.call), id, owner: this.call.principal.key };
  }

  private async find(id: string): Promise<Origin | undefined> {
    return this.use(id, await this.holdings.find(this.holding(id)));
  }

  private async claim(id: string, place: string): Promise<boolean> {
    const { aliasPrefix } = this.session;
    // A session that gets another id keeps its aliases, by which the server knows its open calls.
    const origin: Origin = aliasPrefix ? [this.call.name, place, aliasPrefix] : [this.call.name, place];
    return this.use(id, await this.holdings.claim(this.holding(id), JSON.stringify(origin))) !== undefined;
  }

  /** Where the session was opened, if that was under this name. It is then in use for as long as the call is open. */
  private use(id: string, data: string | undefined): Origin | undefined {
    if (data === undefined) return undefined;
    const origin: Origin = JSON.parse(data);
    if (origin[0] !== this.call.name) return undefined;
    this.holdings.keep(this.holding(id), this.call.signal);
    return origin;
  }
}
