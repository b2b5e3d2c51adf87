// The gate asks for uncompressed replies, and some backends compress them anyway.
import type { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../decision.js";

const DECOMPRESSORS: ReadonlyMap<string, () => Transform> = new Map([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** Decompresses a response chunk by chunk. */
export class Decoder {
  private output: Buffer[] = [];
  private outputBytes = 0;
  private endWait = (_error: unknown): void => {};

  /** `maxBytes` is the most that one chunk may grow to. */
  private constructor(
    private readonly stream: Transform,
    private readonly maxBytes: number,
  ) {
    // After an error, zlib does not call back for the write that caused it.
    stream.on("error", (error) => this.endWait(error));
    stream.on("data", (bytes: Buffer) => this.collect(bytes));
  }

  /** Undefined for a Content-Encoding that cannot be decoded. */
  static for(encoding: string, maxBytes: number): Decoder | undefined {
    const decompressor = DECOMPRESSORS.get(encoding);
    return decompressor && new Decoder(decompressor(), maxBytes);
  }

  async decode(chunk: Uint8Array): Promise<Uint8Array | Refusal> {
    this.output = [];
    this.outputBytes = 0;
    const error = await new Promise((resolve) => {
      this.endWait = resolve;
      this.stream.write(chunk, resolve);
    });
    if (this.outputBytes > this.maxBytes) return tooLargeReply(this.maxBytes);
    if (error) return UNREADABLE_REPLY;
    return Buffer.concat(this.output.splice(0));
  }

  close(): void {
    this.stream.destroy();
  }

  private collect(bytes: Buffer): void {
    this.output.push(bytes);
    this.outputBytes += bytes.length;
    if (this.outputBytes > this.maxBytes) this.stream.destroy(new RangeError("too large"));
  }
}
