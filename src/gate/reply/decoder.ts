// The gate asks for uncompressed replies, and some backends compress them anyway.
import type { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../decision.js";

interface Format {
  open(): Transform;
  /** The most bytes that one byte can stand for. */
  readonly maxRatio: number;
}

export const DEFLATE_RATIO = 1032;
const DEFLATE: Format = { open: createUnzip, maxRatio: DEFLATE_RATIO };

const FORMATS: ReadonlyMap<string, Format> = new Map([
  ["gzip", DEFLATE],
  ["x-gzip", DEFLATE],
  ["deflate", DEFLATE],
  ["br", { open: createBrotliDecompress, maxRatio: 2 ** 24 }],
]);

/** Decompresses a response chunk by chunk. */
export class Decoder {
  private output: Buffer[] = [];
  private outputBytes = 0;
  private endWait = (_error: unknown): void => {};

  /** `maxBytes` is the most that one chunk may grow to. */
  private constructor(
    private readonly stream: Transform,
    private readonly maxRatio: number,
    private readonly maxBytes: number,
  ) {
    // After an error, zlib does not call back for the write that caused it.
    stream.on("error", (error) => this.endWait(error));
    stream.on("data", (bytes: Buffer) => this.collect(bytes));
  }

  /** Undefined for a Content-Encoding that cannot be decoded. */
  static for(encoding: string, maxBytes: number): Decoder | undefined {
    const format = FORMATS.get(encoding);
    return format && new Decoder(format.open(), format.maxRatio, maxBytes);
  }

  /** The most that a chunk of this size can grow to. */
  mostFrom(bytes: number): number {
    return Math.min(bytes * this.maxRatio, this.maxBytes);
  }

  async decode(chunk: Uint8Array): Promise<Uint8Array | Refusal> {
    this.outputBytes = 0;
    const error = await new Promise((resolve) => {
      this.endWait = resolve;
      this.stream.write(chunk, resolve);
    });
    const output = this.output.splice(0);
    if (this.outputBytes > this.maxBytes) return tooLargeReply(this.maxBytes);
    return error ? UNREADABLE_REPLY : Buffer.concat(output);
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
