// One message of a gRPC call: a byte that says whether it is compressed, its length, and that many bytes.
import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { createGunzip, createInflate, unzipSync, type Zlib } from "node:zlib";
import type { Excerpt } from "../../envelope/excerpt.js";
import { Fields, type WireFault, type WireShape } from "./fields.js";

const PREFIX_BYTES = 5;
/** Other calls are served in between. */
const BYTES_PER_TURN = 256 * 1024;
/** A gzip stream ends with the size of its content. */
const GZIP_SIZE_BYTES = 4;

/** By the value of `grpc-encoding`. */
const INFLATERS: ReadonlyMap<string | undefined, (options: { chunkSize: number }) => Transform & Zlib> = new Map([
  ["gzip", createGunzip],
  ["deflate", createInflate],
]);

export type FrameFault = WireFault | "unknownEncoding" | "inflatesTooFar";

/** A client's `grpc-accept-encoding`, less what a `Frame` cannot read. Undefined if there is nothing to take out. */
export function readableEncodings(accepted = "identity"): string | undefined {
  const all = accepted.split(",").map((each) => each.trim());
  if (all.every((each) => each === "identity" || INFLATERS.has(each))) return undefined;
  return ["identity", ...all.filter((each) => INFLATERS.has(each))].join();
}

export function framed(parts: readonly Uint8Array[]): Buffer {
  const frame = Buffer.concat([Buffer.alloc(PREFIX_BYTES), ...parts]);
  frame.writeUInt32BE(frame.length - PREFIX_BYTES, 1);
  return frame;
}

/** The message in a frame that a `Frame` has read to its end with no fault. */
export function messageIn(frame: Uint8Array): Buffer {
  const payload = Buffer.from(frame.buffer, frame.byteOffset + PREFIX_BYTES, frame.length - PREFIX_BYTES);
  return frame[0] === 0 ? payload : unzipSync(payload);
}

/** Reads a frame at any split into chunks, and holds none of it. */
export class Frame {
  private readonly fields: Fields;
  private readonly prefix = Buffer.alloc(PREFIX_BYTES);
  private received = 0;
  private inflater: (Transform & Zlib) | undefined;
  /** Resolves when the inflater has ended, however it did. */
  private inflating: Promise<void> | undefined;
  private inflatedBytes = 0;
  private lastBytes: Buffer = Buffer.alloc(0);
  private ownFault: FrameFault | undefined;

  constructor(
    shape: WireShape,
    private readonly encoding: string | undefined,
    private readonly maxInflatedBytes: number,
  ) {
    this.fields = new Fields(shape);
  }

  get root(): Excerpt {
    return this.fields.root;
  }

  get fault(): FrameFault | undefined {
    return this.ownFault ?? this.fields.fault;
  }

  get isComplete(): boolean {
    return this.received === this.size;
  }

  /** With its prefix. Until that has come, this is the least that it can be. */
  private get size(): number {
    return PREFIX_BYTES + this.prefix.readUInt32BE(1);
  }

  /** Gives how many of the bytes belong to this frame. After a fault it only counts them. */
  async push(chunk: Uint8Array): Promise<number> {
    const head = chunk.subarray(0, Math.max(0, PREFIX_BYTES - this.received));
    if (head.length > 0) this.takePrefix(head);
    const payload = chunk.subarray(head.length, head.length + this.size - this.received);
    this.received += payload.length;
    for (let start = 0; start < payload.length && !this.fault; start += BYTES_PER_TURN) {
      if (start > 0) await setImmediate();
      const slice = payload.subarray(start, start + BYTES_PER_TURN);
      if (this.inflater) await this.inflate(this.inflater, slice);
      else this.fields.push(slice);
    }
    if (this.isComplete && this.inflater && !this.fault) await this.endInflating(this.inflater);
    if (this.isComplete) this.fields.end();
    if (this.fault) this.close();
    return head.length + payload.length;
  }

  close(): void {
    this.inflater?.destroy();
  }

  private takePrefix(bytes: Uint8Array): void {
    this.prefix.set(bytes, this.received);
    this.received += bytes.length;
    const flag = this.prefix.readUInt8(0);
    if (flag > 1) this.ownFault = "malformed";
    else if (flag === 1 && this.received === PREFIX_BYTES) this.beginInflating();
  }

  private beginInflating(): void {
    const inflater = INFLATERS.get(this.encoding)?.({ chunkSize: BYTES_PER_TURN / 4 });
    this.inflater = inflater;
    if (!inflater) this.ownFault = "unknownEncoding";
    inflater?.on("data", (bytes: Buffer) => {
      this.inflatedBytes += bytes.length;
      if (this.inflatedBytes > this.maxInflatedBytes) this.ownFault = "inflatesTooFar";
      else this.fields.push(bytes);
      if (this.fault) this.close();
    });
    this.inflating =
      inflater &&
      finished(inflater).catch(() => {
        if (!this.fault) this.ownFault = "malformed";
      });
  }

  private async inflate(inflater: Transform, bytes: Uint8Array): Promise<void> {
    this.lastBytes = Buffer.concat([this.lastBytes, bytes.subarray(-GZIP_SIZE_BYTES)]).subarray(-GZIP_SIZE_BYTES);
    // After an error, zlib does not call back for the write that caused it.
    await Promise.race([new Promise((resolve) => inflater.write(bytes, resolve)), this.inflating]);
  }

  /** Some parsers stop where the first compressed stream ends, and others read on, so nothing may follow it. */
  private async endInflating(inflater: Transform & Zlib): Promise<void> {
    inflater.end();
    await this.inflating;
    if (this.fault) return;
    const isWhole = inflater.bytesWritten === this.size - PREFIX_BYTES && this.lastBytes.length === GZIP_SIZE_BYTES;
    const isOneStream = isWhole && (this.encoding !== "gzip" || this.lastBytes.readUInt32LE() === this.inflatedBytes);
    if (!isOneStream) this.ownFault = "malformed";
  }
}
