// Building and merging YAML as nodes, so that comments reach the output.
import {
  Document,
  isCollection,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Node,
  Pair,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import { InputError } from "../base/errors.js";
import { commentOf, fieldCommentOf, type Message, type Value } from "./message.js";

/** A collection whose JSON is no longer than this goes on one line. */
const ONE_LINE = 104;

const isList: (value: Value) => value is readonly Value[] = Array.isArray;

function withComment<T extends Node>(node: T, comment: string | undefined): T {
  if (comment) node.commentBefore = ` ${comment}`;
  return node;
}

function nodeOf(value: Value): Node {
  if (typeof value !== "object") return new Scalar(value);
  if (!isList(value)) return mapOf(value);
  const list = new YAMLSeq();
  list.items = value.map(nodeOf);
  return withComment(list, commentOf(value));
}

export function mapOf(message: Message): YAMLMap {
  const map = new YAMLMap();
  for (const [field, value] of Object.entries(message)) {
    if (value === undefined) continue;
    const key = withComment(new Scalar(field), fieldCommentOf(message, field));
    map.items.push(new Pair(key, nodeOf(value)));
  }
  return withComment(map, commentOf(message));
}

export function mapAt(root: YAMLMap, ...path: (string | number)[]): YAMLMap {
  const node = root.getIn(path);
  if (!isMap(node)) throw new Error(`no mapping at ${path.join(".")}`);
  return node;
}

export function listAt(root: YAMLMap, ...path: (string | number)[]): YAMLSeq {
  const node = root.getIn(path);
  if (!isSeq(node))
    throw new InputError(`--with: a recipe replaces ${path.join(".")} with a value that is not a list; write a list`);
  return node;
}

export function nameOf(item: unknown): unknown {
  return isMap(item) ? item.get("name") : undefined;
}

/** Mappings merge by key and lists by `name`. An item with a new name, or none, is added. Other values are replaced. */
export function merge(into: YAMLMap, from: YAMLMap): void {
  for (const pair of from.items) {
    const old = into.get(pair.key, true);
    if (isMap(old) && isMap(pair.value)) merge(old, pair.value);
    else if (isSeq(old) && isSeq(pair.value)) old.items.push(...mergeNamed(old, pair.value));
    else if (old === undefined) into.items.push(pair.clone());
    else into.set(pair.key, pair.clone().value);
  }
}

/** Merges each item into those of the same name, and returns copies of the items that have no namesake. */
export function mergeNamed(into: YAMLSeq, from: YAMLSeq): Node[] {
  return (from.items as Node[]).flatMap((item) => {
    const name = nameOf(item);
    const namesakes = name === undefined ? [] : into.items.filter((each) => nameOf(each) === name);
    for (const namesake of namesakes) merge(namesake as YAMLMap, item as YAMLMap);
    return namesakes.length > 0 ? [] : [item.clone() as Node];
  });
}

function hasComment(node: Node): boolean {
  let found = false;
  visit(node, {
    Node(_, each, ancestors) {
      found ||= Boolean(each.comment || (ancestors.length > 0 && each.commentBefore));
    },
  });
  return found;
}

/** What is left of `room` after the texts in a node, which its JSON has too. It stops once there is none. */
function roomAfter(node: unknown, room: number): number {
  if (isScalar(node)) return room - (typeof node.value === "string" ? node.value.length : 0);
  // What a merge key brings may be overridden.
  if (isPair(node)) return isMergeKey(node.key) ? room : roomAfter(node.value, roomAfter(node.key, room));
  let left = room;
  for (const item of isCollection(node) ? node.items : []) {
    left = roomAfter(item, left);
    if (left < 0) break;
  }
  return left;
}

const isMergeKey = (key: unknown): boolean => isScalar(key) && typeof key.value === "symbol";

function fitsOneLine(node: YAMLMap | YAMLSeq): boolean {
  // Making the JSON of every collection would go through each value once for each level above it.
  if (roomAfter(node, ONE_LINE) < 0) return false;
  const isNamed = [node, node.items[0]].some((each) => nameOf(each) !== undefined);
  return !isNamed && JSON.stringify(node).length <= ONE_LINE && !hasComment(node);
}

function chooseQuotes(scalar: Scalar): void {
  const text = String(scalar.value);
  // Quotes come back wherever the value needs them.
  if (scalar.type === "QUOTE_DOUBLE" && !/^[\d.+-]|\?/.test(text)) scalar.type = "PLAIN";
  // Envoy and kubectl also need them around a "?" between braces.
  if (scalar.type === undefined && text.includes("?"))
    scalar.type = text.includes("\n") ? "BLOCK_LITERAL" : "QUOTE_DOUBLE";
}

/** The library's `visit` copies the path to each node, which takes seconds in a large config. */
function layOut(node: unknown): void {
  if (isScalar(node)) chooseQuotes(node);
  if (isPair(node)) {
    layOut(node.key);
    layOut(node.value);
  }
  if (!isCollection(node)) return;
  node.flow = fitsOneLine(node);
  for (const item of node.items) layOut(item);
}

export function render(contents: Node, header?: string): string {
  const document = new Document(contents);
  document.commentBefore = header?.replace(/^/gm, " ") ?? null;
  layOut(contents);
  // Envoy's parser reads `on`, `yes` and `no` as booleans, as YAML 1.1 does.
  document.setSchema("1.1");
  return document.toString({ lineWidth: 0, directives: false });
}
