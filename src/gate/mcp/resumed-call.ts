// A GET with Last-Event-ID may bring the rest of a call. It then takes that call's grant, and lasts as that call would.
// So each event id is kept with a word on the call whose event it is.
import { echoesId } from "../../mcp/rpc-id.js";
import { grantWithdrawn, unlessObservedAgain } from "../access.js";
import type { GateCall } from "../call.js";
import type { Refusal } from "../decision.js";
import type { Document } from "../reply/judge.js";
import type { CallOrigin, PendingCall } from "./pending-call.js";
import type { McpReader } from "./reader.js";
import { GRANT_LOST, obstacleTo, originOf } from "./tasks/origin.js";

interface Source extends CallOrigin {
  /** As JSON text. Undefined once the call has been answered. */
  readonly rpcId?: string | undefined;
  /** The id of its `PendingCall`. */
  readonly callId?: string | undefined;
  readonly isAliased?: boolean | undefined;
}

const sourceIn = (word: string): Source | undefined => (word ? JSON.parse(word) : undefined);

function sourceOf({ method, tool, prompt, origin, rpcId, id }: PendingCall): Source {
  return { method, tool, prompt, ...origin, rpcId, callId: id };
}

export const callIdIn = (word: string): string | undefined => sourceIn(word)?.callId;

export class ResumedCall {
  private now: GateCall;
  private source: Source | undefined;
  private isAnswered = false;

  constructor(private readonly mcp: McpReader) {
    this.now = mcp.call;
  }

  /** What to keep with the ids of this response. It is empty for a stream that belongs to no call. */
  get word(): string {
    const { call, progress, expectsAnswer } = this.mcp;
    const rpcId = expectsAnswer ? call.labels.rpc_id : undefined;
    // With no store nothing could be found by it, and it would make each sealed id longer.
    const callId = call.services.givenEvents && progress.pending?.id;
    const { isAliased } = progress;
    const source = call.method === "stream" ? this.source : { ...originOf(call), rpcId, callId, isAliased };
    if (!source) return "";
    return JSON.stringify(this.isAnswered || progress.outcome ? { ...source, rpcId: undefined } : source);
  }

  get awaitedId(): string | undefined {
    return this.isAnswered ? undefined : this.source?.rpcId;
  }

  /** For the word that the GET's id was kept with, and any call that the resumption step has found by it. */
  admit(word: string): Refusal | undefined {
    const { progress } = this.mcp;
    const kept = sourceIn(word);
    this.source = progress.pending ? { ...sourceOf(progress.pending), isAliased: kept?.isAliased } : kept;
    progress.resumesCall = this.source !== undefined;
    progress.isAliased = kept?.isAliased === true;
    return this.judge(this.now);
  }

  judge(now: GateCall): Refusal | undefined {
    this.now = now;
    const obstacle = this.source && obstacleTo(now, this.source);
    return obstacle === GRANT_LOST ? unlessObservedAgain(now, grantWithdrawn(now)) : obstacle;
  }

  read({ root }: Document): void {
    const id = this.awaitedId;
    if (id === undefined) return;
    this.isAnswered = root.objects.some((each) => !each.get("method") && echoesId(each.get("id"), id));
  }
}
