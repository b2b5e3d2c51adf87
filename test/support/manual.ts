// Reads the lists and tables of docs/reference.
import { readFileSync } from "node:fs";

export const referencePage = (name: string): string => readFileSync(`docs/reference/${name}`, "utf8");

/** The text from this heading to the next one of any level. */
export function sectionOf(page: string, heading: string): string {
  const section = referencePage(page)
    .split(/^#+ /m)
    .find((text) => text.startsWith(`${heading}\n`));
  if (section === undefined) throw new Error(`${page} has no heading "${heading}"`);
  return section;
}

/** Each term with which a list item or a table row begins, and the rest of its line. */
export function entriesIn(text: string): [term: string, rest: string][] {
  return [...text.matchAll(/^[-|] (`\w+`(?:, `\w+`)*)(.*)/gm)].flatMap(([, terms, rest]) =>
    terms.match(/\w+/g).map((term): [string, string] => [term, rest]),
  );
}

export const termsIn = (text: string): string[] => entriesIn(text).map(([term]) => term);
