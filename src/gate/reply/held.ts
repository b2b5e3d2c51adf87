import { MORE_TIME_SECONDS } from "../../contract/processors.js";
import { joined } from "../../envelope/bytes.js";
import type { BodyBudget, Share } from "../../extproc/body-budget.js";
import type { Piece } from "./framing.js";

/** About what a piece takes beside its bytes. A document can come as many short lines. */
const PIECE_BYTES = 128;
/** Half of Envoy's time, which leaves the other half for the reply's turn to be read. */
const WAIT_MS = (MORE_TIME_SECONDS * 1000) / 2;

/** Takes the place of a dropped event's data lines. Clients ignore an event with none. */
const COMMENT: Piece = { kind: "frame", bytes: Buffer.from(":") };

/** A short view would keep the whole of Envoy's message alive. */
function detached(bytes: Uint8Array): Uint8Array {
  return bytes.length >= 0.9 * bytes.buffer.byteLength ? bytes : Buffer.from(bytes);
}

/** The pieces of a response that wait for a judgement, and their share of the gate's memory. */
export class Held {
  /** Of the document itself, without its framing. */
  dataBytes = 0;
  private pieces: Piece[] = [];
  private bytes = 0;
  /** How many of the pieces have their own copy of their bytes. */
  private copied = 0;
  private readonly share: Share = { bytes: 0 };
  /** Room was granted for the present chunk, so whatever is left of it may stay. */
  private isGranted = false;

  constructor(private readonly budget: BodyBudget) {}

  get isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  get size(): number {
    return this.bytes + this.pieces.length * PIECE_BYTES;
  }

  add(piece: Piece): void {
    this.pieces.push(piece);
    this.bytes += piece.bytes.length;
    if (piece.kind === "data") this.dataBytes += piece.bytes.length;
  }

  data(): Buffer {
    return joined(this.pieces.filter(({ kind }) => kind === "data").map(({ bytes }) => bytes));
  }

  /** Puts `json` in place of the document. The lines of an event around and between its data stay. */
  replaceData(json: string | Uint8Array): void {
    if (json.length === 0) {
      this.pieces = [COMMENT];
      this.copied = 0;
      return;
    }
    const first = this.pieces.find(({ kind }) => kind === "data");
    const replacement: Piece = { kind: "data", bytes: typeof json === "string" ? Buffer.from(json) : json };
    this.pieces = this.pieces
      .filter((piece) => piece === first || piece.kind !== "data")
      .map((piece) => (piece === first ? replacement : piece));
  }

  /** Waits until this many more bytes could be held, or until that has taken too long. */
  async makeRoom(bytes: number): Promise<void> {
    this.isGranted = await this.budget.waitFor(this.share, this.size + bytes, WAIT_MS);
  }

  get hasRoom(): boolean {
    return this.isGranted || this.budget.hasRoomFor(this.size, this.share);
  }

  /** At the end of a chunk: makes the pieces fit to wait for the next, and keeps only the room that they take. */
  keep(): void {
    const copies = this.pieces.splice(this.copied).map(({ kind, bytes }) => ({ kind, bytes: detached(bytes) }));
    for (const copy of copies) this.pieces.push(copy);
    this.copied = this.pieces.length;
    this.isGranted = false;
    this.budget.resize(this.share, this.size);
  }

  takeAll(): Uint8Array[] {
    const all = this.pieces.map(({ bytes }) => bytes);
    this.pieces = [];
    this.bytes = 0;
    this.dataBytes = 0;
    this.copied = 0;
    return all;
  }

  close(): void {
    this.takeAll();
    this.budget.release(this.share);
  }
}
