import { setImmediate } from "node:timers/promises";
import { OPEN_OBJECT, skipSpace } from "../../envelope/bytes.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { validJson } from "../../envelope/json-text.js";
import { Outline } from "../../envelope/outline.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import type { Change, Refusal } from "../decision.js";
import { eventText } from "./event-outlet.js";
import { Framing, type Piece } from "./framing.js";
import { HoldingRelay, PIECES_PER_TURN } from "./holding.js";
import type { Document, ReplyJudge } from "./judge.js";

/** Some servers keep a stream open with events such as `data: ping`. */
const MAX_KEEP_ALIVE_BYTES = 64;
const MAX_ADDRESS_BYTES = 8 * 1024;

/** Passes a response on, each JSON document once it has been judged. */
export class Relay extends HoldingRelay {
  private readonly framing: Framing;
  /** Of the document that has begun and not ended. */
  private outline: Outline | undefined;
  /** A document has passed, and the blank line that ends its event has not. */
  private isInsideEvent = false;
  /** Of the present event, once its `event` line has come. */
  private eventName: string | undefined;

  constructor(judge: ReplyJudge, budget: BodyBudget, isTypedAsStream: boolean, onUnreadable: () => void) {
    super(judge, budget, onUnreadable);
    this.framing = new Framing(isTypedAsStream);
  }

  async pass(chunk: Uint8Array, isLast: boolean): Promise<Refusal | Change | undefined> {
    if (this.isSilenced) return { kind: "change", body: new Uint8Array() };
    this.isChanged = !this.held.isEmpty;
    const eventIds: string[] = [];
    let pieces = 0;
    for (const piece of this.framing.split(chunk, isLast)) {
      if (piece.eventId) eventIds.push(piece.eventId);
      const taking = piece.kind === "data" ? this.takeData(piece.bytes) : this.takeOther(piece);
      const refusal = taking && (await taking);
      if (refusal) return refusal;
      if (++pieces % PIECES_PER_TURN === 0) await setImmediate();
    }
    const refusal = isLast ? this.endEvent() : await this.holdOrClear();
    return refusal ?? this.endChunk(eventIds, isLast, chunk);
  }

  /** After a refusal: the events that were sound, and then this one. Undefined if no event can follow. */
  endWithEvent(name: string, json: string): Uint8Array | undefined {
    if (this.framing.kind !== "events" || this.isCleared) return undefined;
    this.isSilenced = true;
    this.close();
    const event = (this.isInsideEvent ? "\n\n" : "") + eventText(name, json);
    return Buffer.concat([...this.released.splice(0), Buffer.from(event)]);
  }

  protected unfinished(): Document | undefined {
    const root = this.outline?.root;
    return root && this.documentOf(root, undefined);
  }

  /** A document is judged at its closing bracket, since a response that ends in trailers has no last chunk. */
  private async takeData(data: Uint8Array): Promise<Refusal | undefined> {
    let rest = this.takeSpace(data);
    while (rest.length > 0) {
      this.outline ??= new Outline(this.judge.watched);
      const { outline } = this;
      const length = outline.push(rest);
      const sent = rest.subarray(0, length);
      const bytes = outline.withReplacements(sent);
      this.isChanged ||= bytes !== sent;
      this.held.add({ kind: "data", bytes });
      if (outline.isBroken) return this.isKeepAlive() ? undefined : this.unreadable();
      const refusal = outline.isComplete && outline.root && (await this.judgeDocument(outline.root));
      if (refusal) return refusal;
      rest = this.takeSpace(rest.subarray(length));
    }
    return undefined;
  }

  /** Takes any white space before a document, and returns what follows it. */
  private takeSpace(data: Uint8Array): Uint8Array {
    const length = this.outline ? 0 : skipSpace(data, 0);
    if (length === 0) return data;
    this.held.add({ kind: "lead", bytes: data.subarray(0, length) });
    if (this.framing.kind === "json") this.release();
    return data.subarray(length);
  }

  private takeOther(piece: Piece): Promise<Refusal | undefined> | Refusal | undefined {
    this.held.add(this.withMappedId(piece));
    this.eventName = piece.kind === "end" ? undefined : (piece.eventName ?? this.eventName);
    if (piece.kind === "text") return this.takeText();
    if (piece.kind === "end") return this.endEvent();
    if (piece.kind === "lead") return undefined;
    if (!this.outline) this.release();
    else if (this.outline.isBroken && this.isKeepAlive()) return this.endPlainData();
    return undefined;
  }

  /** An id can come in parts, so its replacement goes out with the end of its line. */
  private withMappedId(piece: Piece): Piece {
    const mapEventId = this.judge.demand?.mapEventId;
    if (!mapEventId || (piece.kind !== "id" && !piece.eventId)) return piece;
    this.isChanged = true;
    const parts = piece.eventId ? [Buffer.from(` ${mapEventId(piece.eventId)}`), piece.bytes] : [];
    return { kind: piece.kind, bytes: Buffer.concat(parts) };
  }

  /** The data is a keep-alive or an address, and its line has ended. */
  private async endPlainData(): Promise<Refusal | undefined> {
    const address = await this.judge.demand?.mapAddress?.(this.held.data().toString().trim(), this.eventName);
    if (typeof address === "object") return address;
    if (address !== undefined) {
      this.held.replaceData(address);
      this.isChanged = true;
    }
    this.endDocument(true);
    return undefined;
  }

  private takeText(): Refusal | undefined {
    const treatment = this.judge.demand?.text ?? "pass";
    const refusal = this.unreadable();
    // In the middle of a document it is no error page.
    if (refusal && (treatment === "withhold" || this.outline)) return refusal;
    if (treatment === "drop") {
      this.held.takeAll();
      this.isChanged = true;
    }
    this.release();
    return undefined;
  }

  private async judgeDocument(root: Excerpt): Promise<Refusal | undefined> {
    const refusal = await this.judgeWhole(this.documentOf(root, this.heldBytes));
    if (!refusal) this.endDocument(this.framing.kind === "events");
    return refusal;
  }

  private documentOf(root: Excerpt, heldBytes: number | undefined): Document {
    let json: Promise<string | undefined> | undefined;
    return {
      root,
      hasRepeatedKey: this.outline?.hasRepeatedKey === true,
      isEvent: this.framing.kind === "events",
      heldBytes,
      hasPassed: this.isCleared,
      bytes: () => (heldBytes === undefined ? undefined : this.held.data()),
      json: () => {
        json ??= heldBytes === undefined ? Promise.resolve(undefined) : validJson(this.held.data());
        return json;
      },
    };
  }

  private endEvent(): Refusal | undefined {
    const refusal = this.outline && !this.isKeepAlive() ? this.unreadable() : undefined;
    if (!refusal) this.endDocument(false);
    return refusal;
  }

  private endDocument(isInsideEvent: boolean): void {
    this.release();
    this.outline = undefined;
    this.isCleared = false;
    this.isInsideEvent = isInsideEvent;
  }

  private isKeepAlive(): boolean {
    const maxBytes = this.judge.demand?.mapAddress ? MAX_ADDRESS_BYTES : MAX_KEEP_ALIVE_BYTES;
    const isShort = !this.isCleared && this.held.dataBytes <= maxBytes;
    return this.framing.kind === "events" && isShort && !this.held.data().includes(OPEN_OBJECT);
  }
}
