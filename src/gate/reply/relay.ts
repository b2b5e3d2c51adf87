import { Outline } from "../../envelope/outline.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import type { Headers } from "../../extproc/exchange.js";
import { OVERLOADED } from "../../label/labelling.js";
import { Stop } from "../refusal.js";
import { EventFraming, type Framing, JsonFraming } from "./framing.js";

/** How much of a document is held back while it is unfinished, and the most that its outline may be. */
export const HOLD_BYTES = 64 * 1024;

/** A JSON document of a response. Both are undefined if it could not be read. */
export interface Document {
  readonly text: string | undefined;
  readonly value: unknown;
}

/** What a guard wants from a response. */
export interface Reading {
  /** The keys of the objects that it needs. Without them, it gets whole documents. */
  readonly keep?: ReadonlySet<string> | undefined;
  readonly limit: number;
  /** Throws if a reply that is too large to hold, or is compressed, may not pass. */
  onUnseen?(): void;
  /** Sees what is known of a document that is too large to hold, before more of it passes. It may throw. */
  preview?(document: Document): Promise<void>;
  /** The end of the document waits for this. It may give a replacement, or throw to withhold the document. */
  judge(document: Document): Promise<string | undefined>;
}

function documentOf(text: string | undefined): Document {
  try {
    return { text, value: JSON.parse(text ?? "") };
  } catch {
    return { text: undefined, value: undefined };
  }
}

/** Passes a response on, each document once it has been judged. */
export class Relay {
  readonly isStream: boolean;
  private readonly framing: Framing;
  private held: Uint8Array[] = [];
  private heldBytes = 0;
  private readonly ready: Uint8Array[] = [];
  /** The start of the present document was too large to hold, and has passed. */
  private leaked = false;
  private silenced = false;
  private reserved = 0;

  constructor(
    headers: Headers,
    private readonly reading: Reading,
    private readonly budget: BodyBudget,
  ) {
    const begin = (): Outline => new Outline(reading.limit, reading.keep);
    this.isStream = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
    this.framing = this.isStream ? new EventFraming(begin) : new JsonFraming(begin);
  }

  /** Whether the client has all that has come so far, and may have the rest. */
  get isClear(): boolean {
    return this.heldBytes === 0 && !this.silenced;
  }

  /** What goes out in place of `chunk`, or undefined for the chunk itself. */
  async pass(chunk: Uint8Array, isLast: boolean): Promise<Uint8Array | undefined> {
    if (this.silenced) return new Uint8Array();
    let unchanged = this.heldBytes === 0;
    for (const { bytes, document, settled } of this.framing.split(chunk, isLast)) {
      this.held.push(bytes);
      this.heldBytes += bytes.length;
      const replacement = document && (await this.reading.judge(documentOf(document.text())));
      if (replacement !== undefined && !this.leaked) {
        this.held = [Buffer.from(this.framing.frame(replacement))];
        unchanged = false;
      }
      if (settled) this.release(false);
    }
    if (this.heldBytes > this.reading.limit) this.reading.onUnseen?.();
    if (this.leaked || this.heldBytes > this.reading.limit) {
      await this.reading.preview?.(documentOf(this.framing.outline?.textSoFar()));
      this.release(true);
    }
    this.reserve(this.leaked ? this.reading.limit : this.heldBytes);
    // A view would keep the whole of Envoy's message alive.
    if (this.heldBytes > 0) this.held.push(Buffer.from(this.held.pop() as Uint8Array));
    const ready = this.ready.splice(0);
    return unchanged && this.heldBytes === 0 ? undefined : Buffer.concat(ready);
  }

  /** After `pass` has thrown: an error event in place of the rest of a stream. Undefined if only an abort is left. */
  endWith(json: string): Uint8Array | undefined {
    if (!this.isStream || this.leaked) return undefined;
    this.silenced = true;
    this.held = [];
    return Buffer.concat([...this.ready.splice(0), Buffer.from(`event: error\n${this.framing.frame(json)}`)]);
  }

  close(): void {
    this.reserve(0);
  }

  private reserve(bytes: number): void {
    this.budget.giveBack(this.reserved);
    const taken = this.budget.take(bytes);
    this.reserved = taken ?? 0;
    if (taken === undefined) throw new Stop(OVERLOADED);
  }

  private release(leaked: boolean): void {
    for (const bytes of this.held) this.ready.push(bytes);
    this.held = [];
    this.heldBytes = 0;
    this.leaked = leaked;
  }
}
