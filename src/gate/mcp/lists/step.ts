// Gives the caller its own copy of each list that a server sends.

import { isListMethod, LIST_KEYS } from "../../../mcp/lists.js";
import type { GateCall } from "../../call.js";
import { type Edit, type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../../decision.js";
import type { Sightings } from "../../drift-marks.js";
import { type Demand, type Document, HOLD_BYTES } from "../../reply/judge.js";
import { holdingLimit } from "../../room.js";
import type { Deciding } from "../../step.js";
import { resultDemand } from "../demands.js";
import { type McpMessage, McpReader, type McpStep } from "../reader.js";
import { editLists } from "./edit.js";
import { listViewOf } from "./view.js";

/**
 * A list is known by its shape, and not by the call that it answers. It can come on a GET, and a client that gives two
 * open calls the same id can make a server send it in answer to the other.
 */
export function lists(mcp: McpReader): McpStep | undefined {
  const { method } = mcp.call;
  const mayListTools = method === "tools/list" || method === "stream";
  // All the lists of an HTTP+SSE session come on one stream, which a later rule, block or lock must reach.
  return mcp.filtersLists || (mcp.editsTools && mayListTools) || mcp.session.mayOpenOldTransport
    ? new Lists(mcp)
    : undefined;
}

class Lists implements McpStep {
  readonly readsReply = true;

  /** The call under the config, the lock and the blocks in force. */
  private now: McpReader;

  constructor(private readonly mcp: McpReader) {
    this.now = mcp;
  }

  judgeAgain(now: GateCall): undefined {
    this.now = Object.assign(new McpReader(now), { progress: this.mcp.progress });
  }

  get holdsReply(): boolean {
    return this.isListing || this.mcp.call.method === "stream";
  }

  beginReply(status: number): Demand {
    // The spread is last: for an object that starts with one and then grows, V8 builds a new class each time.
    return { edits: true, isPrivate: this.mcp.filtersLists || this.mcp.hidesBlocked, ...this.termsFor(status) };
  }

  mayPassEarly({ document }: McpMessage): Refusal | boolean {
    if (!this.mayBeList(document)) return true;
    return document.hasPassed ? this.tooLarge : false;
  }

  read({ document }: McpMessage): Deciding<Refusal | Edit> {
    return this.mayBeList(document) ? this.edit(document) : undefined;
  }

  private async edit(document: Document): Promise<Refusal | Edit | undefined> {
    const { call } = this.mcp;
    const bytes = document.bytes();
    if (!bytes || bytes.length > call.config.maxBodyBytes) return this.tooLarge;
    try {
      const sightings: Sightings = { drifted: [], unchanged: [] };
      const json = editLists(bytes, listViewOf(this.now, sightings));
      await call.services.drift.marks.note(call.name, call.caller, sightings);
      return json && { kind: "edit", json };
    } catch (error) {
      if (error instanceof SyntaxError) return UNREADABLE_REPLY;
      throw error;
    }
  }

  /** The gate stays with each response on which a list is still to be expected. */
  mayLeave(): boolean {
    const { call, progress, filtersLists, locked, isResuming, session } = this.mcp;
    if (this.isListing) return progress.outcome !== undefined;
    const hasUnknownCalls = call.method === "stream" && !progress.pending && (isResuming || session.isOldTransport);
    return !(hasUnknownCalls && (filtersLists || locked?.onDrift === "hide"));
  }

  /** Only a list has a size limit. The less likely one is, the sooner a document that shows no sign of one may pass. */
  private termsFor(status: number): Demand {
    const { config, method } = this.mcp.call;
    if (this.isListing) return resultDemand(status, config.maxBodyBytes, config.maxBodyBytes);
    if (method === "stream" && this.editsAny) return resultDemand(status, config.maxBodyBytes, holdingLimit(config));
    return { holdBytes: HOLD_BYTES, maxBytes: holdingLimit(config), text: "pass" };
  }

  /** The request asks for a list, or resumes one that did. */
  private get isListing(): boolean {
    return isListMethod(this.mcp.progress.pending?.method ?? this.mcp.call.method);
  }

  private get editsAny(): boolean {
    return this.now.filtersLists || this.now.editsTools;
  }

  private get tooLarge(): Refusal {
    return tooLargeReply(this.mcp.call.config.maxBodyBytes);
  }

  /** Of a repeated key the outline has only the last value, so the first may have been a list. */
  private mayBeList({ root, hasRepeatedKey }: Document): boolean {
    if (!this.editsAny) return false;
    if (hasRepeatedKey || (this.isListing && !root.get("method"))) return true;
    const names = Object.values(LIST_KEYS);
    return root.objects.some((message) => names.some((name) => message.get("result", name)?.kind === "array"));
  }
}
