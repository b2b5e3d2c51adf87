// Picks the ids out of a protobuf message as its bytes go by. protobufjs reads each tag and value, but its decoders are
// of no use here: they ignore wire types, keep the last of two values, and need the whole message.
import { isUtf8 } from "node:buffer";
import protobuf from "protobufjs";
import { Excerpt } from "../../envelope/excerpt.js";
import { MAX_KEPT_BYTES } from "../../envelope/outline.js";

export const WIRE_TYPES = { int: 0, double: 1, text: 2, float: 5 } as const;

/** The fields of a message, by number. Any other field is stepped over. */
export type WireShape = { readonly [number: number]: WireField };

export interface WireField {
  readonly type: keyof typeof WIRE_TYPES | WireShape;
  /** Its name in JSON. A field with none is checked and not kept. */
  readonly name?: string;
  readonly isList?: boolean;
}

/** Why it cannot be said which ids another parser would read. */
export type WireFault = "malformed" | "repeated" | "notText" | "tooLong";

/** A tag and a length, or a tag and a number, at their longest. */
const MAX_HEAD_BYTES = 15;
const MAX_BYTES_KEPT_IN_ALL = 4 * MAX_KEPT_BYTES;
/** A level of a client's JSON metadata takes three. */
const MAX_DEPTH = 3000;
/** Some parsers drop it from the start of a string, and would read another id. */
const BYTE_ORDER_MARK = "\ufeff";
const NOTHING = Buffer.alloc(0);

/** A message that has begun and not ended. */
interface Level {
  readonly shape: WireShape;
  readonly end: number;
  readonly excerpt: Excerpt | undefined;
}

/** A tag or a length. Parsers disagree on one with over 32 bits. */
function readUint32(reader: protobuf.Reader): number | undefined {
  const start = reader.pos;
  const value = reader.uint32();
  return reader.pos - start < 5 || (reader.buf[start + 4] as number) < 16 ? value : undefined;
}

export class Fields {
  /** The named fields that have come so far. */
  readonly root = new Excerpt("object");
  fault: WireFault | undefined;
  private level: Level;
  private readonly outerLevels: Level[] = [];
  /** Where the next field starts. That is beyond what has come while a value is stepped over. */
  private next = 0;
  private received = 0;
  /** What has come of the next field, if that is too little to read it. */
  private pending: Buffer = NOTHING;
  private keptBytes = 0;

  constructor(shape: WireShape) {
    this.level = { shape, end: Infinity, excerpt: this.root };
  }

  push(bytes: Uint8Array): void {
    const atHand = this.pending.length > 0 ? Buffer.concat([this.pending, bytes]) : bytes;
    const reader = protobuf.Reader.create(atHand);
    this.received += bytes.length;
    this.pending = NOTHING;
    const base = this.received - atHand.length;
    try {
      while (!this.fault && this.next < this.received) {
        reader.pos = this.next - base;
        this.fault = this.readField(reader, base);
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.pending = Buffer.from(atHand.subarray(this.next - base));
      if (this.pending.length > MAX_HEAD_BYTES + MAX_KEPT_BYTES) this.fault = "malformed";
    }
  }

  end(): void {
    if (this.next !== this.received || this.outerLevels.length > 0) this.fault ??= "malformed";
  }

  /** `base` is where the reader's bytes start in the message. If they run out, it throws and has changed nothing. */
  private readField(reader: protobuf.Reader, base: number): WireFault | undefined {
    const tag = readUint32(reader) ?? 0;
    const wireType = tag & 7;
    const field = this.level.shape[tag >>> 3];
    const type = field?.type;
    if (tag < 8 || (type && wireType !== WIRE_TYPES[typeof type === "string" ? type : "text"])) return "malformed";
    const length = lengthOfValue(reader, wireType, field);
    const start = base + reader.pos;
    // Some parsers let a field run past the end of its message, and go on from there.
    if (length === undefined || start + length > this.level.end) return "malformed";

    const isMessage = typeof type === "object";
    const name = this.level.excerpt && field?.name;
    const excerpt = name ? excerptOf(reader, length, field.type) : undefined;
    if (typeof excerpt === "string") return excerpt;
    const fault = name && excerpt ? this.keep(name, excerpt, field.isList) : undefined;
    if (isMessage) {
      if (this.outerLevels.push(this.level) > MAX_DEPTH) return "malformed";
      this.level = { shape: type, end: start + length, excerpt };
    }
    this.next = isMessage ? start : start + length;
    while (this.next === this.level.end) this.level = this.outerLevels.pop() as Level;
    return fault;
  }

  private keep(name: string, value: Excerpt, isList = false): WireFault | undefined {
    const { members } = this.level.excerpt as Excerpt;
    const earlier = members.get(name);
    // Parsers merge two messages in one field, or take the last.
    if (earlier && !isList) return "repeated";
    const kept = isList ? (earlier ?? new Excerpt("array")) : value;
    if (isList) kept.items.push(value);
    members.set(name, kept);
    this.keptBytes += name.length + (value.json?.length ?? 0);
    return this.keptBytes > MAX_BYTES_KEPT_IN_ALL ? "tooLong" : undefined;
  }
}

/** Leaves the reader at the start of the value. Undefined for a group, and for a number that parsers read differently. */
function lengthOfValue(reader: protobuf.Reader, wireType: number, field: WireField | undefined): number | undefined {
  if (wireType === WIRE_TYPES.text) return readUint32(reader);
  if (wireType === WIRE_TYPES.double) return 8;
  if (wireType === WIRE_TYPES.float) return 4;
  if (wireType !== WIRE_TYPES.int) return undefined;
  const start = reader.pos;
  const length = reader.skip().pos - start;
  reader.pos = start;
  // Where it expects 32 bits, protobufjs takes any longer number for a negative one, which has ten bytes.
  return length <= (field ? 5 : 10) || length === 10 ? length : undefined;
}

function excerptOf(reader: protobuf.Reader, length: number, type: WireField["type"]): Excerpt | WireFault {
  if (typeof type === "object") return new Excerpt("object");
  if (type === "int") return new Excerpt("text", String(reader.int32()));
  if (length > MAX_KEPT_BYTES) return "tooLong";
  const bytes = reader.buf.subarray(reader.pos, reader.skip(length).pos);
  const text = Buffer.from(bytes).toString();
  return isUtf8(bytes) && !text.startsWith(BYTE_ORDER_MARK) ? new Excerpt("text", JSON.stringify(text)) : "notText";
}
