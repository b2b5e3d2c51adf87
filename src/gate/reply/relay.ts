import { setImmediate } from "node:timers/promises";
import { OPEN_OBJECT, skipSpace } from "../../envelope/bytes.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { Outline } from "../../envelope/outline.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import { OVERLOADED } from "../../label/labelling.js";
import { Stop, tooLargeReply, unreadableReply } from "../refusal.js";
import { Framing, type Piece } from "./framing.js";
import { Held } from "./held.js";
import type { Demand, Reading } from "./reading.js";

/** Some servers keep a stream open with events such as `data: ping`. */
const MAX_KEEP_ALIVE_BYTES = 64;
/** Other calls are served in between. */
const PIECES_PER_TURN = 5000;

/** Passes a response on, each JSON document once it has been judged. */
export class Relay {
  private readonly framing: Framing;
  private readonly held: Held;
  /** What goes out in place of the present chunk. */
  private ready: Uint8Array[] = [];
  private isEdited = false;
  /** Of the document that has begun and not ended. */
  private outline: Outline | undefined;
  /** The start of that document has passed. */
  private isPassing = false;
  /** A document has passed, and the blank line that ends its event has not. */
  private isInsideEvent = false;
  /** An error event has taken the place of the rest. */
  isSilenced = false;
  private wasUnreadable = false;

  constructor(
    private readonly reading: Reading,
    budget: BodyBudget,
    isTypedAsStream: boolean,
  ) {
    this.framing = new Framing(isTypedAsStream);
    this.held = new Held(budget);
  }

  /** Whether the client has all that has come so far, and may have the rest. */
  get isClear(): boolean {
    return this.held.isEmpty && !this.isSilenced;
  }

  /** What goes out in place of `chunk`, or undefined for the chunk itself. Throws a `Stop` to withhold the rest. */
  async pass(chunk: Uint8Array, isLast: boolean): Promise<Uint8Array | undefined> {
    if (this.isSilenced) return new Uint8Array();
    this.isEdited = !this.held.isEmpty;
    const eventIds: string[] = [];
    let pieces = 0;
    for (const piece of this.framing.split(chunk, isLast)) {
      if (piece.eventId) eventIds.push(piece.eventId);
      await this.take(piece);
      if (++pieces % PIECES_PER_TURN === 0) await setImmediate();
    }
    if (isLast) this.endEvent();
    else if (this.reading.demand) await this.holdOrClear(this.reading.demand);
    else this.release();
    await this.reading.beforePassing?.(eventIds, isLast);
    const ready = this.ready.splice(0);
    return this.isEdited || !this.held.isEmpty ? Buffer.concat(ready) : undefined;
  }

  /** After `pass` has thrown: an error event in place of the rest of a stream. Undefined if only an abort is left. */
  endWith(eventName: string, json: string): Uint8Array | undefined {
    if (this.framing.kind !== "events" || this.isPassing) return undefined;
    this.isSilenced = true;
    this.close();
    const event = `${this.isInsideEvent ? "\n\n" : ""}event: ${eventName}\ndata: ${json}\n\n`;
    return Buffer.concat([...this.ready.splice(0), Buffer.from(event)]);
  }

  close(): void {
    this.held.takeAll();
  }

  private async take(piece: Piece): Promise<void> {
    if (piece.kind === "data") return this.readData(piece.bytes);
    this.held.add(piece);
    if (piece.kind === "text") this.readText();
    else if (piece.kind === "end") this.endEvent();
    else if (piece.kind === "frame" && !this.outline) this.release();
    else if (piece.kind === "frame" && this.outline?.isBroken && this.isKeepAlive()) this.endKeepAlive();
  }

  /** A document is judged at its closing bracket, since a response that ends in trailers has no last chunk. */
  private async readData(data: Uint8Array): Promise<void> {
    for (let rest = data; rest.length > 0; ) {
      const spaces = this.outline ? 0 : skipSpace(rest, 0);
      if (spaces > 0) {
        this.held.add({ kind: "lead", bytes: rest.subarray(0, spaces) });
        if (this.framing.kind === "json") this.release();
        rest = rest.subarray(spaces);
        continue;
      }
      this.outline ??= new Outline(this.reading.watched);
      const { outline } = this;
      const length = outline.push(rest);
      this.held.add({ kind: "data", bytes: rest.subarray(0, length) });
      rest = rest.subarray(length);
      if (outline.isComplete && outline.root) await this.judge(outline.root, outline.hasRepeatedKey);
      else if (outline.isBroken && !this.isKeepAlive()) this.refuseUnreadable();
    }
  }

  private async judge(root: Excerpt, hasRepeatedKey: boolean): Promise<void> {
    const { demand } = this.reading;
    const isEvent = this.framing.kind === "events";
    const isWhole = demand !== undefined && !this.isPassing;
    if (isWhole && this.held.dataBytes > demand.maxBytes) throw tooLargeReply(demand.maxBytes);
    const bytes = (): Uint8Array | undefined => (isWhole ? this.held.data() : undefined);
    const replacement = await this.reading.judge({ root, hasRepeatedKey, isEvent, bytes });
    if (replacement !== undefined) {
      this.held.replaceData(replacement);
      this.isEdited = true;
    }
    this.endDocument();
    this.isInsideEvent = isEvent;
  }

  private readText(): void {
    const text = this.reading.demand?.text ?? "pass";
    // In the middle of a document it is no error page.
    if (text === "withhold" || this.outline) this.refuseUnreadable();
    else this.noteUnreadable();
    if (text !== "drop") {
      this.release();
      return;
    }
    this.held.takeAll();
    this.isEdited = true;
  }

  private endEvent(): void {
    if (this.outline && !this.isKeepAlive()) this.refuseUnreadable();
    this.endDocument();
    this.isInsideEvent = false;
  }

  private endKeepAlive(): void {
    this.endDocument();
    this.isInsideEvent = true;
  }

  private endDocument(): void {
    this.release();
    this.outline = undefined;
    this.isPassing = false;
  }

  private isKeepAlive(): boolean {
    const isShort = !this.isPassing && this.held.dataBytes <= MAX_KEEP_ALIVE_BYTES;
    return this.framing.kind === "events" && isShort && !this.held.data().includes(OPEN_OBJECT);
  }

  /** At the end of a chunk, decides what becomes of a document that is unfinished. */
  private async holdOrClear({ holdBytes, maxBytes, clears }: Demand): Promise<void> {
    const hasRoom = !this.isPassing && this.held.keep();
    if (hasRoom && this.held.size <= holdBytes) return;
    const root = this.outline?.root;
    // Asked again for each chunk, since each can bring another id.
    const isCleared = root !== undefined && (await clears(root));
    this.isPassing ||= isCleared;
    if (this.isPassing) this.release();
    else if (this.held.size > maxBytes) throw tooLargeReply(maxBytes);
    else if (!hasRoom) throw new Stop(OVERLOADED);
  }

  private refuseUnreadable(): void {
    this.noteUnreadable();
    if (this.reading.demand) throw unreadableReply();
  }

  private noteUnreadable(): void {
    if (!this.wasUnreadable) this.reading.unreadable();
    this.wasUnreadable = true;
  }

  private release(): void {
    for (const bytes of this.held.takeAll()) this.ready.push(bytes);
  }
}
