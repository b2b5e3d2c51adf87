import type { BodyBudget } from "../../extproc/body-budget.js";
import type { Piece } from "./framing.js";

/** About what a piece takes beside its bytes. A document can come as many short lines. */
const PIECE_BYTES = 128;

/** The pieces of a response that wait for a judgement, and their share of the gate's memory. */
export class Held {
  /** Of the document itself, without its framing. */
  dataBytes = 0;
  private pieces: Piece[] = [];
  private bytes = 0;
  /** How many of the pieces have their own copy of their bytes. */
  private copied = 0;
  private reserved = 0;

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
    return Buffer.concat(this.pieces.filter(({ kind }) => kind === "data").map(({ bytes }) => bytes));
  }

  /** Puts `json` in place of the document. The lines of an event around and between its data stay. */
  replaceData(json: string | Uint8Array): void {
    const first = this.pieces.find(({ kind }) => kind === "data");
    const replacement: Piece = { kind: "data", bytes: Buffer.from(json) };
    this.pieces = this.pieces
      .filter((piece) => piece === first || piece.kind !== "data")
      .map((piece) => (piece === first ? replacement : piece));
  }

  /** Makes the pieces fit to wait for another chunk. False if the gate has no room for them. */
  keep(): boolean {
    // A view would keep the whole of Envoy's message alive.
    const copies = this.pieces.splice(this.copied).map(({ kind, bytes }) => ({ kind, bytes: Buffer.from(bytes) }));
    for (const copy of copies) this.pieces.push(copy);
    this.copied = this.pieces.length;
    this.budget.giveBack(this.reserved);
    const taken = this.budget.take(this.size);
    this.reserved = taken ?? 0;
    return taken !== undefined;
  }

  takeAll(): Uint8Array[] {
    const all = this.pieces.map(({ bytes }) => bytes);
    this.pieces = [];
    this.bytes = 0;
    this.dataBytes = 0;
    this.copied = 0;
    this.budget.giveBack(this.reserved);
    this.reserved = 0;
    return all;
  }
}
