import { COLON, COMMA, isCloser, isOpener, isSpace, OPEN_OBJECT, QUOTE } from "./bytes.js";
import { Excerpt } from "./excerpt.js";
import type { Key } from "./keys.js";
import { looseKey } from "./loose-key.js";
import { PassingValue } from "./passing-value.js";

/** The longest value whose text is kept. */
export const MAX_KEPT_BYTES = 64 * 1024;
/** The watched keys bound an outline's size, except in arrays. */
const MAX_BYTES_IN_ARRAYS = 1024 * 1024;
/** About what an excerpt takes beside its text. */
const EXCERPT_BYTES = 100;
/** The name of a member whose value is to be stepped over. */
const UNWATCHED = "";

/** An object or array that has been opened, and whose contents are watched. */
interface Container {
  readonly excerpt: Excerpt;
  readonly watched: Key;
  readonly isInArray: boolean;
  /** In an object, the key whose value comes next. */
  name: string | undefined;
}

/** A part of the bytes that were pushed last, and what takes its place. */
interface Cut {
  readonly start: number;
  readonly end: number;
  readonly replacement: Uint8Array;
}

const NOTHING = new Uint8Array();

/**
 * Picks the watched keys out of one JSON object or array as it streams by, in bounded memory, wherever they sit. What
 * is watched in an object is watched in each object of an array in its place. Other values are stepped over unchecked.
 */
export class Outline {
  /** What has been found so far. Undefined before the opening bracket. */
  root: Excerpt | undefined;
  /** It is not a JSON object or array, or it holds too much to outline. Nothing more is read. */
  isBroken = false;
  /** A watched key appears twice. The last value is the one that is kept. */
  hasRepeatedKey = false;
  private readonly open: Container[] = [];
  private passing: PassingValue | undefined;
  private bytesInArrays = 0;
  /** Set while a value that is replaced passes. Only its last part gets the new text. */
  private replace: Key["replace"];
  private readonly cuts: Cut[] = [];

  constructor(private readonly watched: Key) {}

  get isComplete(): boolean {
    return this.root !== undefined && this.open.length === 0 && !this.isBroken;
  }

  /** Returns how many of the bytes belong to this document: fewer than all if it ends before they do. */
  push(bytes: Uint8Array): number {
    let offset = 0;
    while (offset < bytes.length && !this.isComplete && !this.isBroken) {
      const container = this.open.at(-1);
      if (this.passing && container) {
        offset = this.readValue(container, this.passing, bytes, offset);
      } else {
        this.readPunctuation(container, bytes[offset] as number);
        if (!this.passing) offset++;
      }
    }
    return this.isBroken ? bytes.length : offset;
  }

  /** The document's part of the bytes that were pushed last, with the keys' replacements. The same object if there is none. */
  withReplacements(bytes: Uint8Array): Uint8Array {
    if (this.cuts.length === 0) return bytes;
    const parts: Uint8Array[] = [];
    let offset = 0;
    for (const { start, end, replacement } of this.cuts.splice(0)) {
      parts.push(bytes.subarray(offset, start), replacement);
      offset = end;
    }
    return Buffer.concat([...parts, bytes.subarray(offset)]);
  }

  /** Returns the offset of the first byte that is no part of the value. */
  private readValue(container: Container, passing: PassingValue, bytes: Uint8Array, start: number): number {
    const end = passing.read(bytes, start);
    const replaced = passing.isComplete ? this.replace?.(passing.text()) : undefined;
    if (this.replace) this.cuts.push({ start, end, replacement: replaced ? Buffer.from(replaced) : NOTHING });
    if (passing.isComplete) this.endValue(container, replaced ?? passing.text());
    return end;
  }

  /** Takes a byte between values, or notes that a key or a value starts with it. */
  private readPunctuation(container: Container | undefined, byte: number): void {
    if (isSpace(byte)) return;
    if (!container) this.beginRoot(byte);
    else if (isCloser(byte)) this.close(container);
    else if (byte === COMMA || byte === COLON) return;
    else if (awaitsKey(container)) this.beginKey(byte);
    else this.beginValue(container, byte);
  }

  private beginRoot(byte: number): void {
    if (!isOpener(byte)) {
      this.isBroken = true;
      return;
    }
    this.root = containerFor(byte);
    this.open.push({ excerpt: this.root, watched: this.watched, isInArray: false, name: undefined });
  }

  private beginKey(byte: number): void {
    this.isBroken = byte !== QUOTE;
    this.passing = new PassingValue(MAX_KEPT_BYTES);
  }

  private beginValue(container: Container, byte: number): void {
    const isItem = container.excerpt.kind === "array";
    const watched = isItem ? container.watched : watchedMember(container);
    this.replace = watched?.replace;
    if (watched?.isOnlyNoted) {
      this.noteValue(container, byte);
      return;
    }
    const opens = watched?.isOnlyInObject ? byte === OPEN_OBJECT : isOpener(byte);
    if (!watched?.inside.length || !opens) {
      this.passing = new PassingValue(watched && !isItem ? MAX_KEPT_BYTES : 0);
      return;
    }
    const isNestedArray = isItem && byte !== OPEN_OBJECT;
    const excerpt = isNestedArray ? container.excerpt : containerFor(byte);
    if (!isItem) this.addMember(container, excerpt);
    else if (isNestedArray) this.charge(0);
    else container.excerpt.items.push(excerpt);
    this.open.push({ excerpt, watched, isInArray: isItem || container.isInArray, name: undefined });
  }

  private noteValue(container: Container, byte: number): void {
    this.addMember(container, isOpener(byte) ? containerFor(byte) : new Excerpt("text"));
    container.name = UNWATCHED;
    this.passing = new PassingValue(0);
  }

  private endValue(container: Container, json: string | undefined): void {
    this.passing = undefined;
    this.replace = undefined;
    if (awaitsKey(container)) container.name = nameOf(container, json);
    else if (watchedMember(container)) this.addMember(container, new Excerpt("text", json));
    else container.name = undefined;
  }

  private addMember(container: Container, member: Excerpt): void {
    const { members } = container.excerpt;
    const name = String(container.name);
    container.name = undefined;
    this.hasRepeatedKey ||= members.has(name);
    members.set(name, member);
    if (container.isInArray) this.charge(member.json?.length ?? 0);
  }

  private close({ excerpt }: Container): void {
    this.open.pop();
    const siblings = this.open.at(-1)?.excerpt.items;
    if (siblings?.at(-1) === excerpt && excerpt.members.size === 0) siblings.pop();
  }

  private charge(textBytes: number): void {
    this.bytesInArrays += EXCERPT_BYTES + textBytes;
    this.isBroken = this.bytesInArrays > MAX_BYTES_IN_ARRAYS;
  }
}

function containerFor(opener: number): Excerpt {
  return new Excerpt(opener === OPEN_OBJECT ? "object" : "array");
}

function awaitsKey({ excerpt, name }: Container): boolean {
  return excerpt.kind === "object" && name === undefined;
}

/** The key whose text is `json`, spelt as it is watched. */
function nameOf({ watched }: Container, json: string | undefined): string {
  const written = String(new Excerpt("text", json).value ?? UNWATCHED);
  return watched.inside.find(({ name, isLoose }) => isLoose && looseKey(name) === looseKey(written))?.name ?? written;
}

function watchedMember({ watched, name }: Container): Key | undefined {
  return watched.inside.find((key) => key.name === name);
}
