// Compares the tools that servers list with waybill.lock.
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Target } from "../config/config.js";
import { formsOf, type LockedServer, type LockSource } from "../config/lock.js";
import { JSON_STRING } from "../envelope/json-text.js";
import { isListedAs, type ToolDefinition, withoutAddedUi } from "../mcp/tool-definition.js";
import { Throttle } from "../telemetry/log.js";
import { Tally } from "../telemetry/tally.js";
import { DriftMarks, type Sightings } from "./drift-marks.js";
import type { ListEntry } from "./mcp/lists/entry.js";

const KINDS = ["new", "changed"] as const;
type Kind = (typeof KINDS)[number];

/** Each tool is logged once for each version of the lock. A server can make up any number of names. */
const MAX_REMEMBERED = 10_000;
const MAX_LOGGED_NAME = 200;
const FIX = "review it with waybill tools diff, and accept it with waybill tools update";
/** The server chooses the size of a tool that has drifted. */
const MAX_KEPT_DRIFT_BYTES = 16 * 1024;
const STRING_OR_KEY = new RegExp(String.raw`${JSON_STRING}(\s*:)?`, "g");

/** The latest text of a listed tool, and whether that is what the lock says. */
interface Comparison {
  readonly json: Buffer;
  readonly isMatch: boolean;
}

function keyCount(json: string): number {
  return [...json.matchAll(STRING_OR_KEY)].filter(([, colon]) => colon).length;
}

export class DriftWatch {
  /** By locked tool and version of MCP. A server mostly sends the same bytes each time, and those are parsed once. */
  private comparisons = new WeakMap<ToolDefinition, Map<string, Comparison>>();
  private readonly logged = new Set<string>();
  private readonly lines = new Throttle(100);
  private readonly drifted: Tally;

  constructor(
    private readonly lock: LockSource,
    registry: Registry,
    private readonly log: Logger,
    readonly marks: DriftMarks = new DriftMarks(lock),
  ) {
    const help = "Listed tools that waybill.lock does not have, or has in other words.";
    this.drifted = new Tally(registry, "waybill_tool_drift_total", help, ["server", "kind"]);
    lock.onChange(() => this.startAfresh());
    this.startAfresh();
  }

  covers(server: string): boolean {
    return this.lock.current.has(server);
  }

  /** Counts and logs the tool if it has drifted. `version` is the label of the client's version of MCP. */
  hides(server: Target, entry: ListEntry, version: string, sightings: Sightings): boolean {
    const locked = this.lock.current.get(server.name);
    const kind = locked && this.driftOf(locked, entry, version);
    if (kind) this.report(server, entry.readings[0], kind);
    if (server.onDrift !== "hide") return false;
    for (const name of entry.readings) (kind ? sightings.drifted : sightings.unchanged).push(name);
    return kind !== undefined;
  }

  private startAfresh(): void {
    this.logged.clear();
    this.comparisons = new WeakMap();
    // An alert sees no rise in a series that is born at 1.
    for (const server of this.lock.current.keys()) for (const kind of KINDS) this.drifted.add([server, kind], 0);
  }

  private driftOf(server: LockedServer, { name, json }: ListEntry, version: string): Kind | undefined {
    const forms = name === undefined ? [] : formsOf(server, name);
    const [tool] = forms;
    if (!tool) return "new";
    const byVersion = this.comparisons.get(tool) ?? new Map<string, Comparison>();
    const last = byVersion.get(version);
    if (last?.json.equals(json)) return last.isMatch ? undefined : "changed";

    const isMatch = this.matches(server, forms, json, version);
    if (isMatch || json.length <= MAX_KEPT_DRIFT_BYTES) byVersion.set(version, { json: Buffer.from(json), isMatch });
    this.comparisons.set(tool, byVersion);
    return isMatch ? undefined : "changed";
  }

  private matches({ apps }: LockedServer, forms: readonly ToolDefinition[], json: Buffer, version: string): boolean {
    try {
      const listed = JSON.parse(String(json));
      if (!forms.some((form) => isListedAs(form, apps ? listed : withoutAddedUi(listed, form), version))) return false;
      // Of a repeated key only the last value was compared, and a client may read the first.
      return keyCount(String(json)) === keyCount(JSON.stringify(listed));
    } catch {
      // It nests too deep to be compared, which no locked tool does.
      return false;
    }
  }

  private report({ name: server, onDrift }: Target, name: string | undefined, kind: Kind): void {
    this.drifted.add([server, kind]);
    const tool = name?.slice(0, MAX_LOGGED_NAME);
    const key = `${server} ${tool}`;
    if (this.logged.has(key) || this.logged.size >= MAX_REMEMBERED || this.lines.admit() === undefined) return;
    this.logged.add(key);
    this.log.warn({ server, tool, kind, onDrift, fix: FIX }, "a tool has drifted from waybill.lock");
  }
}
