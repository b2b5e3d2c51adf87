import { BACKSLASH, QUOTE } from "./bytes.js";

const SPACE = 0x20;
/** Clears the one bit in which `{` and `}` differ from `[` and `]`. */
const TO_BRACKET = 0xdf;
const [COMMA, COLON] = [0x2c, 0x3a];
/** In ASCII, each closing bracket comes two after its opening one. */
const TO_CLOSER = 2;
const OPEN = 0x5b;
const CLOSE = 0x5d;
const MAX_STRING_BYTES = 4096;
const NULL = Buffer.from("null");
const utf8 = new TextDecoder();

/**
 * Shrinks one JSON document as it streams by, so that `JSON.parse` can read its ids in bounded memory wherever they
 * sit. An object or array becomes `null` unless its key is in `keep`, and a long string becomes empty. With no `keep`
 * only white space goes. It checks nothing.
 */
export class Outline {
  private kept = Buffer.alloc(0);
  private length = 0;
  private overflowed = false;
  private depth = 0;
  private hasOpened = false;
  /** The depth of the container that is being left out, or 0. */
  private skipping = 0;
  private inString = false;
  private escaped = false;
  private stringStart = 0;
  private stringEnd = 0;
  private stringIsCut = false;
  /** Where the last whole entry ends, and the brackets that are open there. */
  private boundary = 0;
  private readonly closers: number[] = [];

  constructor(
    private readonly limit: number,
    private readonly keep?: ReadonlySet<string>,
  ) {}

  get isEmpty(): boolean {
    return this.length === 0;
  }

  get isComplete(): boolean {
    return this.hasOpened && this.depth === 0;
  }

  /** Undefined if it passed the limit. */
  text(): string | undefined {
    return this.overflowed ? undefined : utf8.decode(this.kept.subarray(0, this.length));
  }

  /** The entries that are whole so far, as a document. */
  textSoFar(): string {
    return utf8.decode(this.kept.subarray(0, this.boundary)) + Buffer.from(this.closers).reverse().toString();
  }

  push(bytes: Uint8Array): void {
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index] as number;
      if (this.inString) this.pushInString(byte);
      else if (byte === QUOTE) this.openString();
      else if ((byte & TO_BRACKET) === OPEN) this.openContainer(byte);
      else if ((byte & TO_BRACKET) === CLOSE) this.closeContainer(byte);
      else if (byte > SPACE) this.pushBare(byte);
    }
  }

  private get isWriting(): boolean {
    return this.skipping === 0 && !this.overflowed;
  }

  private pushBare(byte: number): void {
    if (byte === COMMA && this.isWriting) this.boundary = this.length;
    this.write(byte);
  }

  private openString(): void {
    this.write(QUOTE);
    this.inString = true;
    this.stringIsCut = false;
    this.stringStart = this.length;
  }

  private pushInString(byte: number): void {
    this.inString = this.escaped || byte !== QUOTE;
    this.escaped = !this.escaped && byte === BACKSLASH;
    if (!this.inString) this.stringEnd = this.length;
    else if (this.keep && this.length - this.stringStart === MAX_STRING_BYTES) {
      this.length = this.stringStart;
      this.stringIsCut = true;
    }
    if (!this.stringIsCut || !this.inString) this.write(byte);
    if (!this.inString && this.isWriting && this.kept[this.stringStart - 2] === COLON) this.boundary = this.length;
  }

  private openContainer(byte: number): void {
    this.hasOpened = true;
    this.depth++;
    const isJudged = this.keep && this.skipping === 0 && this.depth > 1;
    if (isJudged && !this.keep.has(this.kept.toString("utf8", this.stringStart, this.stringEnd))) {
      for (const each of NULL) this.write(each);
      this.skipping = this.depth;
    }
    this.write(byte);
    if (!this.isWriting) return;
    this.closers.push(byte + TO_CLOSER);
    this.boundary = this.length;
  }

  private closeContainer(byte: number): void {
    this.write(byte);
    if (this.isWriting && this.closers.pop()) this.boundary = this.length;
    if (this.skipping === this.depth--) this.skipping = 0;
  }

  private write(byte: number): void {
    if (this.skipping > 0) return;
    this.overflowed ||= this.length === this.limit;
    if (this.overflowed) return;
    if (this.length === this.kept.length) this.kept = Buffer.concat([this.kept], Math.max(512, this.length * 2));
    this.kept[this.length++] = byte;
  }
}
