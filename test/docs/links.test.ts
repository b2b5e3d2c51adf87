import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const filesIn = (folder: string, ending: RegExp): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => ending.test(file))
    .map((file) => join(folder, file));

const INDEX = "docs/README.md";
const MANUAL = filesIn("docs", /\.md$/);
const PAGES = ["README.md", "CHANGELOG.md", ...MANUAL];
const SOURCES = ["src", "scripts", "deploy", "envoy"].flatMap((folder) => filesIn(folder, /\.(ts|yaml|json|tpl)$/));

const textOf = (file: string): string => readFileSync(file, "utf8");
const proseOf = (page: string): string => textOf(page).replace(/^ *```[\s\S]*?^ *```/gm, "");

/** As GitHub makes them: a repeated one gets a number. */
function anchorsOf(page: string): string[] {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** Its relative links and images, from the top of the repository. */
function linksIn(page: string): string[] {
  return [...proseOf(page).matchAll(/(?:\]\(|\b(?:src|href)="|^\[.+\]: )([^)"\s]+)/gm)]
    .map(([, target]) => target)
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => (target.startsWith("#") ? page + target : join(dirname(page), target)));
}

/** Pages anywhere in the text, and source files in backticks. A path with a wildcard or a placeholder names no one file. */
function pathsIn(file: string): string[] {
  const paths = textOf(file).match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?|(?<=`)(src|test)\/[\w./-]*(?=`)/g) ?? [];
  return paths.filter((path) => !/\b(NAME|FOLDER)\b/.test(path));
}

function resolves(target: string): boolean {
  const [file, anchor] = target.split("#");
  return existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

const broken = (files: readonly string[], targetsIn: (file: string) => string[]): string[] =>
  files.flatMap((file) => targetsIn(file).flatMap((target) => (resolves(target) ? [] : `${file}: ${target}`)));

test("links, anchors and paths are found and judged", () => {
  expect(linksIn("docs/reference/doctor.md")).toContain("docs/reference/labels.md#which-traffic-is-in-scope");
  expect(pathsIn("envoy/recipes/access-log.yaml")).toContain("docs/reference/access-log.md");
  const targets = ["docs/reference/labels.md#names", "docs/reference/labels.md#name", "docs/labels.md"];
  expect(targets.map(resolves)).toEqual([true, false, false]);
});

test("every relative link resolves", () => expect(broken(PAGES, linksIn)).toEqual([]));

test("every path that a page or the source names exists", () => {
  expect(broken([...PAGES, ...SOURCES], pathsIn)).toEqual([]);
});

test("the index lists every page", () => {
  const listed = linksIn(INDEX).map((target) => target.split("#")[0]);
  expect(MANUAL.filter((page) => page !== INDEX && !listed.includes(page))).toEqual([]);
});
