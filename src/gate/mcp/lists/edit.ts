// Edits the lists in one document from a server, in one pass. A value that stays is copied, and never parsed.
import { OPEN_ARRAY, OPEN_OBJECT } from "../../../envelope/bytes.js";
import { looseKey } from "../../../envelope/loose-key.js";
import { Walker } from "../../../envelope/walker.js";
import { LIST_KEYS, type ListKey } from "../../../mcp/lists.js";
import type { ListEntry } from "./entry.js";
import type { View } from "./view.js";

/** Keys are compared in their loose form, and a repeated one is edited each time, so no client reads around an edit. */
const LISTS: ReadonlyMap<string, ListKey> = new Map(Object.values(LIST_KEYS).map((name) => [looseKey(name), name]));
const COMMA = Buffer.from(",");

/** JSON in parts. They are joined only at the end, so that a long list is copied once. */
type Json = Buffer | readonly Json[];

interface Member {
  readonly key: string;
  readonly value: Json;
}

/** Not even the client's own cache may keep a list: the rules can change, and the server would not announce that. */
const UNCACHED: readonly Member[] = [
  { key: "cacheScope", value: Buffer.from('"private"') },
  { key: "ttlMs", value: Buffer.from("0") },
];

function enclosed(opener: string, values: readonly Json[], closer: string): Json {
  const parts: Json[] = [Buffer.from(opener)];
  for (const value of values) parts.push(value, COMMA);
  if (values.length > 0) parts.pop();
  parts.push(Buffer.from(closer));
  return parts;
}

function objectOf(members: readonly Member[]): Json {
  const written = members.map(({ key, value }) => [Buffer.from(`${JSON.stringify(key)}:`), value]);
  return enclosed("{", written, "}");
}

function partsOf(json: Json, parts: Buffer[] = []): Buffer[] {
  if (Buffer.isBuffer(json)) parts.push(json);
  else for (const part of json) partsOf(part, parts);
  return parts;
}

function isNamed({ key }: Member, name: string): boolean {
  return looseKey(key) === looseKey(name);
}

function isCacheField(member: Member): boolean {
  return UNCACHED.some(({ key }) => isNamed(member, key));
}

class Editor {
  isChanged = false;

  constructor(
    private readonly walker: Walker,
    private readonly view: View,
  ) {}

  /** One message, or a batch of them. */
  document(): Json {
    if (this.walker.peek() !== OPEN_ARRAY) return this.message();
    const messages: Json[] = [];
    this.walker.eachItem(() => messages.push(this.message()));
    return enclosed("[", messages, "]");
  }

  private message(): Json {
    const members: Member[] = [];
    this.walker.eachMember((key) => {
      members.push({ key, value: looseKey(key) === "result" ? this.result() : this.walker.value() });
    });
    return objectOf(members);
  }

  private result(): Json {
    if (this.walker.peek() !== OPEN_OBJECT) return this.misshapen();
    const members: Member[] = [];
    const lists: ListKey[] = [];
    this.walker.eachMember((key) => {
      const list = LISTS.get(looseKey(key));
      if (list) lists.push(list);
      members.push({ key, value: list ? this.list(list) : this.walker.value() });
    });
    return objectOf(this.view.isPrivate && lists.length > 0 ? this.madePrivate(members, lists) : members);
  }

  /** Also when nothing was left out, since a shared cache would give this caller's list to the next. */
  private madePrivate(members: readonly Member[], lists: readonly ListKey[]): Member[] {
    this.isChanged = true;
    // Every further page would be empty too, and a cursor often holds the next entry's address.
    const hasEnded = !lists.some((list) => this.view.showsAny(list));
    const kept = members.filter((each) => !isCacheField(each) && !(hasEnded && isNamed(each, "nextCursor")));
    return this.view.hasCacheFields || members.some(isCacheField) ? [...kept, ...UNCACHED] : kept;
  }

  private list(list: ListKey): Json {
    if (this.walker.peek() !== OPEN_ARRAY) return this.misshapen();
    const shown: Buffer[] = [];
    this.walker.eachItem(() => {
      const entry = this.entry();
      const json = this.view.show(list, entry);
      this.isChanged ||= json !== entry.json;
      if (json) shown.push(json);
    });
    return enclosed("[", shown, "]");
  }

  private entry(): ListEntry {
    const { walker } = this;
    if (walker.peek() !== OPEN_OBJECT) return { name: undefined, readings: [], json: walker.value() };
    const keys: string[] = [];
    const readings: string[] = [];
    const readMember = (key: string): void => {
      if (looseKey(key) !== "name") return void walker.skip();
      keys.push(key);
      const name = walker.string();
      if (name !== undefined) readings.push(name);
    };
    const json = walker.value(() => walker.eachMember(readMember));
    return { name: keys.length === 1 && keys[0] === "name" ? readings[0] : undefined, readings, json };
  }

  /** A value of the wrong type could list anything, unless it is null, as Go writes an empty list. */
  private misshapen(): Buffer {
    const value = this.walker.value();
    return !this.view.isPrivate || value.toString() === "null" ? value : this.walker.fail();
  }
}

/** Undefined if the document needs no edit. Throws a `SyntaxError` if it is not JSON in the shape of MCP's. */
export function editLists(document: Buffer, view: View): Buffer | undefined {
  const editor = new Editor(new Walker(document), view);
  const edited = editor.document();
  return editor.isChanged ? Buffer.concat(partsOf(edited)) : undefined;
}
