import { byteAt, CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from "./bytes.js";
import { DEPTH_LIMIT } from "./json-text.js";
import { Stepper } from "./stepper.js";
import { stringAt } from "./string-at.js";

/**
 * Goes through a JSON document once, into the containers that its user chooses and over all other values. It checks
 * every byte, builds nothing that it steps over, and throws a `SyntaxError` at the first fault.
 */
export class Walker {
  private readonly stepper: Stepper;

  constructor(private readonly bytes: Buffer) {
    this.stepper = new Stepper(bytes, DEPTH_LIMIT);
  }

  /** The first byte of what comes next. */
  peek(): number {
    this.stepper.offset = skipSpace(this.bytes, this.stepper.offset);
    return byteAt(this.bytes, this.stepper.offset);
  }

  /** Steps over the next value. */
  skip(): void {
    this.peek();
    this.stepper.begin(0);
    if (this.stepper.advance(this.bytes.length) !== "done") this.fail();
  }

  /** The next value as it was written. `walk` must take exactly that value. */
  value(walk: () => void = () => this.skip()): Buffer {
    this.peek();
    const start = this.stepper.offset;
    walk();
    return this.bytes.subarray(start, this.stepper.offset);
  }

  /** The next value, decoded, if it is a string. */
  string(): string | undefined {
    const isString = this.peek() === QUOTE;
    const start = this.stepper.offset;
    this.skip();
    return isString ? stringAt(this.bytes, start, this.stepper.offset) : undefined;
  }

  /** `visit` must take the member's value. */
  eachMember(visit: (key: string) => void): void {
    this.each(OPEN_OBJECT, CLOSE_OBJECT, () => {
      const key = this.string() ?? this.fail();
      if (!this.take(COLON)) this.fail();
      visit(key);
    });
  }

  /** `visit` must take the item. */
  eachItem(visit: () => void): void {
    this.each(OPEN_ARRAY, CLOSE_ARRAY, visit);
  }

  fail(): never {
    throw new SyntaxError(`not the expected JSON at byte ${this.stepper.offset}`);
  }

  private each(opener: number, closer: number, visit: () => void): void {
    if (!this.take(opener)) this.fail();
    if (this.take(closer)) return;
    do visit();
    while (this.take(COMMA));
    if (!this.take(closer)) this.fail();
  }

  private take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.stepper.offset++;
    return true;
  }
}
