import { joined } from "../../envelope/bytes.js";
import type { BodyBudget } from "../../extproc/body-budget.js";
import { type Change, NO_ROOM, type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../decision.js";
import { Held } from "./held.js";
import type { Document, ReplyJudge } from "./judge.js";

/** Other calls are served in between. */
export const PIECES_PER_TURN = 5000;

/**
 * What the relays of JSON and of gRPC share. Each piece of a chunk is first held, and then released to go out with that
 * chunk or a later one. A method that returns a refusal ends the response.
 */
export abstract class HoldingRelay {
  /** An error has taken the place of the rest. */
  isSilenced = false;
  protected readonly held: Held;
  protected readonly released: Uint8Array[] = [];
  /** What has been released is not simply the present chunk. */
  protected isChanged = false;
  /** The start of the present document was cleared, so the rest of it is not held. */
  protected isCleared = false;

  constructor(
    protected readonly judge: ReplyJudge,
    budget: BodyBudget,
    private readonly onUnreadable: () => void,
  ) {
    this.held = new Held(budget);
  }

  /** Whether the client has all that has come so far, and may have the rest. */
  get isClear(): boolean {
    return this.held.isEmpty && !this.isSilenced;
  }

  /** Waits for room to hold a chunk of this size, if it may have to be held. Gives the size of all that is then at hand. */
  async makeRoom(bytes: number): Promise<number> {
    const { demand, holdsReply } = this.judge;
    if (demand && holdsReply && !this.isCleared && !this.isSilenced) await this.held.makeRoom(bytes);
    return this.held.size + bytes;
  }

  /** Undefined lets `chunk` go on as it is. */
  abstract pass(chunk: Uint8Array, isLast: boolean): Promise<Refusal | Change | undefined>;

  close(): void {
    this.held.close();
  }

  /** What has come of the document that has begun and not ended. */
  protected abstract unfinished(): Document | undefined;

  /** The size of the document that has just ended, if all of it is held. */
  protected get heldBytes(): number | undefined {
    return this.judge.demand && !this.isCleared ? this.held.dataBytes : undefined;
  }

  protected async judgeWhole(document: Document): Promise<Refusal | undefined> {
    const { demand } = this.judge;
    if (demand && (document.heldBytes ?? 0) > demand.maxBytes) return tooLargeReply(demand.maxBytes);
    const decision = await this.judge.read(document);
    if (decision?.kind !== "edit") return decision;
    this.held.replaceData(decision.json);
    this.isChanged = true;
    return undefined;
  }

  /** At the end of a chunk, decides what becomes of a document that is unfinished. */
  protected async holdOrClear(): Promise<Refusal | undefined> {
    const { demand } = this.judge;
    if (!demand) return void this.release();
    const hasRoom = !this.isCleared && this.held.hasRoom;
    if (hasRoom && this.held.size <= demand.holdBytes) return undefined;

    // Asked again for each chunk, since each can bring another id.
    const start = this.unfinished();
    const decision = start !== undefined && (await this.judge.mayPassEarly(start));
    if (typeof decision !== "boolean") return decision;
    this.isCleared ||= decision;
    if (this.isCleared) return void this.release();
    if (this.held.size > demand.maxBytes) return tooLargeReply(demand.maxBytes);
    return hasRoom ? undefined : NO_ROOM;
  }

  /** What goes out in place of the present chunk. Undefined if that is the chunk itself. */
  protected async endChunk(
    eventIds: readonly string[],
    isLast: boolean,
    chunk: Uint8Array,
  ): Promise<Change | undefined> {
    this.held.keep();
    await this.judge.beforePassing(eventIds, isLast, chunk);
    const released = this.released.splice(0);
    return this.isChanged || !this.held.isEmpty ? { kind: "change", body: joined(released) } : undefined;
  }

  /** A response that is only followed goes on all the same. */
  protected unreadable(refusal = UNREADABLE_REPLY): Refusal | undefined {
    this.onUnreadable();
    return this.judge.demand && refusal;
  }

  protected release(): void {
    for (const bytes of this.held.takeAll()) this.released.push(bytes);
  }
}
