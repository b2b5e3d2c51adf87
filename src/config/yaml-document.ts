// The parser's own `parseDocument` keeps every token until the file ends, which takes over 25 times the file's size.
// Here a long block, such as a server's tools, becomes nodes as soon as it ends, and its tokens are dropped.
import {
  Composer,
  type CST,
  type Document,
  isCollection,
  Lexer,
  type LineCounter,
  Parser,
  visit,
  type YAMLError,
  YAMLParseError,
} from "yaml";

const OPTIONS = { merge: true, stringKeys: true };
const LONG_BLOCK_ITEMS = 16;
/** A tag or a directive changes what the blocks after it mean, so those cannot be read on their own. */
const TAG_OR_DIRECTIVE = /^[!%]/;
const SECOND_DOCUMENT = "the file has multiple documents; write only one";

type Block = CST.BlockMap | CST.BlockSequence;

interface Tokens {
  readonly tokens: readonly CST.Token[];
  /** What each emptied block among the tokens held, by the offset that it was left at. */
  readonly emptied: ReadonlyMap<number | undefined, Document>;
}

export interface ParsedYaml {
  readonly document: Document;
  /** The first error, or else the first warning. */
  readonly problem: YAMLError | undefined;
}

function isBlock(token: CST.Token | undefined): token is Block {
  return token?.type === "block-map" || token?.type === "block-seq";
}

function isLongAndInnermost({ items }: Block): boolean {
  return items.length >= LONG_BLOCK_ITEMS && !items.some(({ value }) => isBlock(value));
}

function takeContents(block: Block): Document {
  const [own] = new Composer(OPTIONS).compose([{ type: "document", offset: block.offset, start: [], value: block }]);
  if (!own?.contents) throw new Error("a block gave no document");
  block.items = [];
  // The parser finds where the next key starts from where this block ends.
  block.offset = own.contents.range[2];
  return own;
}

function tokensOf(text: string, lines: LineCounter): Tokens {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  const emptied = new Map<number, Document>();
  let blocksStandAlone = true;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    blocksStandAlone &&= !TAG_OR_DIRECTIVE.test(lexeme);
    const current = parser.stack.at(-1);
    tokens.push(...parser.next(lexeme));
    const hasEnded = isBlock(current) && !parser.stack.includes(current);
    if (!hasEnded || !blocksStandAlone || !isLongAndInnermost(current)) continue;
    const contents = takeContents(current);
    emptied.set(current.offset, contents);
  }
  return { tokens: [...tokens, ...parser.end()], emptied };
}

function earliest(problems: readonly (YAMLError | undefined)[]): YAMLError | undefined {
  return problems.flatMap((each) => each ?? []).sort((one, other) => one.pos[0] - other.pos[0])[0];
}

export function parseYaml(text: string, lines: LineCounter): ParsedYaml {
  const { tokens, emptied } = tokensOf(text, lines);
  const [document, second] = new Composer(OPTIONS).compose(tokens, true, text.length);
  if (!document) throw new Error("a text gave no document");
  if (second) {
    const [start, end] = second.range;
    document.errors.push(new YAMLParseError([start, end], "MULTIPLE_DOCS", SECOND_DOCUMENT));
  }
  visit(document, {
    Collection(_role, node) {
      // Only a block that was emptied can have no items.
      const contents = node.flow || node.items.length > 0 ? undefined : emptied.get(node.range?.[0])?.contents;
      if (!isCollection(contents)) return;
      Object.assign(node, { items: contents.items, range: contents.range, comment: contents.comment });
    },
  });
  const parts = [...emptied.values(), document];
  const error = earliest(parts.map(({ errors }) => errors[0]));
  return { document, problem: error ?? earliest(parts.map(({ warnings }) => warnings[0])) };
}
