import type { BodyBudget, Share } from "../extproc/body-budget.js";
import type { Reply } from "./reply/reply.js";

/** Well before Envoy's own time for an answer is up. */
const ASK_FOR_TIME_AFTER_MS = 4000;

/**
 * One call's place in the queue for large messages. Only a few are received and read at a time, and Envoy keeps the
 * rest. A call waits for room to hold its reply before it takes a turn, so no turn waits for a backend or another call.
 */
export class Turn {
  private readonly share: Share = { bytes: 0 };
  private begun: Promise<void> | undefined;
  private asking: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly reading: BodyBudget,
    private readonly askForTime: () => void,
  ) {}

  /** Resolves when the next message, of this size, may be read. Until `end`, each further call gives the same turn. */
  begin(bytes: number, reply: Reply | undefined): Promise<void> {
    this.begun ??= this.wait(bytes, reply);
    return this.begun;
  }

  end(): void {
    this.begun = undefined;
    clearTimeout(this.asking);
    this.reading.release(this.share);
  }

  close(): void {
    this.isClosed = true;
    this.end();
  }

  private async wait(bytes: number, reply: Reply | undefined): Promise<void> {
    this.asking = setTimeout(this.askForTime, ASK_FOR_TIME_AFTER_MS);
    const atHand = (await reply?.makeRoom(bytes)) ?? bytes;
    if (!this.isClosed) await this.reading.waitFor(this.share, atHand);
  }
}
