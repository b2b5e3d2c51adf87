import { readFileSync } from "node:fs";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument } from "yaml";
import type { Problem } from "./problems.js";

/** Input that cannot be used. Each line of the message names a place, a cause and a fix. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new InputError(`${file}: cannot be read (${messageOf(error)}); give the path of a UTF-8 text file`);
  }
}

/** A parsed YAML (or JSON) file that can say on which line a problem lies. */
export class YamlFile {
  readonly document: Document;
  private readonly lines = new LineCounter();

  constructor(
    readonly name: string,
    text: string,
  ) {
    // The parser takes no lone CR for a line end, so such a file would be one long comment.
    this.document = parseDocument(text.replace(/\r\n?/g, "\n"), {
      lineCounter: this.lines,
      prettyErrors: false,
      merge: true,
      stringKeys: true,
    });
    const [error] = [...this.document.errors, ...this.document.warnings];
    if (error) throw new InputError(`${this.place(error.pos[0])}: not valid YAML: ${error.message}`);
  }

  value(): unknown {
    try {
      return this.document.toJS();
    } catch (error) {
      throw new InputError(`${this.name}: not valid YAML: ${messageOf(error)}`);
    }
  }

  error(problems: readonly Problem[]): InputError {
    const lines = problems.map(({ path, message }) => {
      const key = JSON.stringify(path.join(".")).slice(1, -1);
      return `${this.place(this.offsetOf(path))}: ${key ? `${key}: ` : ""}${message}`;
    });
    return new InputError(lines.join("\n"));
  }

  private place(offset: number): string {
    return `${this.name}:${Math.max(1, this.lines.linePos(offset).line)}`;
  }

  /** Where the key at `path` is written, or else its nearest parent. */
  private offsetOf(path: readonly PropertyKey[]): number {
    let value: unknown = this.document.contents;
    let offset = this.document.contents?.range?.[0] ?? 0;
    for (const step of path) {
      const pair = isMap(value) ? value.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      const item = isSeq(value) ? value.items[Number(step)] : undefined;
      const written: unknown = pair?.key ?? item;
      if (!isNode(written)) break;
      offset = (written as Node).range?.[0] ?? offset;
      value = pair ? pair.value : item;
    }
    return offset;
  }
}
