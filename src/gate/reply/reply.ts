import type { Config } from "../../config/config.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import type { Headers } from "../../extproc/exchange.js";
import { unreadableReply } from "../refusal.js";
import { Decoder } from "./decoder.js";
import type { Reading } from "./reading.js";
import { Relay } from "./relay.js";

/** They describe the backend's own bytes. */
const DIGESTS = ["content-length", "etag", "content-digest", "repr-digest"];
const PARTIAL_CONTENT = "206";

/** The body of a response on its way through the gate: decoded if it is compressed, then relayed. */
export class Reply {
  /** A reply that need not be read has failed to decode. */
  private isAbandoned = false;

  private constructor(
    private readonly relay: Relay,
    private readonly reading: Reading,
    private readonly decoder: Decoder | undefined,
    /** The client will take it for an event stream. */
    private readonly isTypedAsStream: boolean,
  ) {}

  /** Undefined if the body cannot be read and need not be. Throws a `Stop` if it must be. */
  static open(headers: Headers, reading: Reading, config: Config, budget: BodyBudget): Reply | undefined {
    const encoding = headers.get("content-encoding")?.trim().toLowerCase() || "identity";
    const decoder = Decoder.for(encoding, config.maxBodyBytes);
    // A range that the caller chose could make any part of a reply look like something else.
    const isWhole = headers.get(":status") !== PARTIAL_CONTENT;
    const isTypedAsStream = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
    if (isWhole && (decoder || encoding === "identity")) {
      return new Reply(new Relay(reading, budget, isTypedAsStream), reading, decoder, isTypedAsStream);
    }
    reading.unreadable();
    if (reading.demand) throw unreadableReply();
    return undefined;
  }

  /** The client gets it decompressed. A reply that is only followed stays as it is. */
  get isDecoded(): boolean {
    return this.decoder !== undefined && this.reading.demand !== undefined;
  }

  /** Whether the rest could go to the client as the backend sends it. */
  get isClear(): boolean {
    return !this.isDecoded && this.relay.isClear;
  }

  /** What goes out in place of `chunk`, or undefined for the chunk itself. */
  async pass(chunk: Uint8Array, isLast: boolean): Promise<Uint8Array | undefined> {
    if (this.isAbandoned) return undefined;
    if (!this.decoder || this.relay.isSilenced) return this.relay.pass(chunk, isLast);
    const decoded = await this.decoder.decode(chunk).catch((error) => {
      this.reading.unreadable();
      if (this.isDecoded) throw error;
      this.isAbandoned = true;
    });
    const passing = decoded && ((await this.relay.pass(decoded, isLast)) ?? decoded);
    return (this.isDecoded && passing) || undefined;
  }

  /** The response has ended in trailers, so no byte can be added. Throws a `Stop` if any is still held. */
  async end(): Promise<void> {
    const rest = await this.relay.pass(new Uint8Array(), true).finally(() => this.close());
    if (rest && rest.length > 0) throw unreadableReply();
  }

  /** After a `Stop`: an error event in place of the rest of a stream. Undefined if only an abort is left. */
  endWith(eventName: string, json: string): Uint8Array | undefined {
    return this.isTypedAsStream ? this.relay.endWith(eventName, json) : undefined;
  }

  close(): void {
    this.relay.close();
    this.decoder?.close();
  }
}

/** The response headers that are no longer true of what the client gets. */
export function staleHeaders({ edits }: Reading, reply: Reply | undefined): readonly string[] {
  if (reply?.isDecoded) return [...DIGESTS, "content-encoding"];
  return edits ? DIGESTS : [];
}
