import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { InputError, messageOf } from "../base/errors.js";
import { aliasPastLimit, MAX_REPEATED_VALUES } from "./aliases.js";
import { hasPlaceholder, NOT_EXPANDED } from "./free-text.js";
import type { Problem } from "./problems.js";

const OPTIONS = { merge: true, stringKeys: true, prettyErrors: false };
const SECOND_DOCUMENT = "the file has multiple documents; write only one";

/** Causes that the parser's own message hides. */
function hintFor(line: string): string {
  // The braces of a placeholder are YAML's own, so it often fails here and never reaches the schema.
  if (hasPlaceholder(line)) return `. ${NOT_EXPANDED}; write the value itself`;
  if (line.includes("\u00a0")) return ". This line has a no-break space; write a plain space";
  if (line.startsWith("```")) return ". Remove the Markdown fence";
  return "";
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
    this.document = parseDocument(text.replace(/\r\n?/g, "\n"), { ...OPTIONS, lineCounter: this.lines });
    const problem = this.document.errors[0] ?? this.document.warnings[0];
    if (!problem) return;
    const [offset] = problem.pos;
    const line = text.split(/\r\n?|\n/)[this.lines.linePos(offset).line - 1] ?? "";
    const cause = problem.code === "MULTIPLE_DOCS" ? SECOND_DOCUMENT : problem.message;
    throw new InputError(`${this.place(offset)}: not valid YAML: ${cause}${hintFor(line)}`);
  }

  value(): unknown {
    visit(this.document, {
      Scalar: (role, { value, range }) => {
        // Envoy rejects a whole file for one of these.
        if (typeof value === "string" && /\p{Surrogate}/u.test(value)) {
          throw new InputError(
            `${this.place(range?.[0] ?? 0)}: an escape stands for half a character; write the character`,
          );
        }
        // Zod leaves this key out of a record, and a rule that lost a claim or a condition would allow more.
        if (role !== "key" || value !== "__proto__") return;
        throw new InputError(`${this.place(range?.[0] ?? 0)}: the key __proto__ is not supported; use another name`);
      },
    });
    const alias = aliasPastLimit(this.document);
    if (alias) {
      const cause = `aliases repeat over ${MAX_REPEATED_VALUES} values, or an alias holds itself`;
      throw new InputError(`${this.place(alias.range?.[0] ?? 0)}: ${cause}; use fewer aliases inside anchored values`);
    }
    try {
      // The parser's own limit counts uses, and refuses the 101st of even one word.
      return this.document.toJS({ maxAliasCount: -1 });
    } catch (error) {
      throw new InputError(`${this.name}: not valid YAML: ${messageOf(error)}`);
    }
  }

  error(problems: readonly Problem[]): InputError {
    const lines = problems.map(({ path, message }) => {
      // A slip such as `{ postgres://me:password@db }` makes a key of a value.
      const key = JSON.stringify(path.join(".").replace(/(:\/\/|=).*/s, "$1...")).slice(1, -1);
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
      offset = written.range?.[0] ?? offset;
      value = pair ? pair.value : item;
    }
    return offset;
  }
}
