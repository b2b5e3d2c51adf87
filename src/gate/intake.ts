import type { BodyBudget } from "../extproc/body-budget.js";
import { Turn } from "../extproc/turn.js";
import type { Reply } from "./reply/reply.js";

/** Well before Envoy's own time for an answer is up. */
const ASK_FOR_TIME_AFTER_MS = 4000;

/**
 * Paces the messages of one call. It waits for room to hold a reply before it takes a turn to read it, so no turn
 * waits for a backend or for another call.
 */
export class Intake {
  private readonly turn: Turn;
  private begun: Promise<void> | undefined;
  private asking: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    reading: BodyBudget,
    private readonly askForTime: () => void,
  ) {
    this.turn = new Turn(reading);
  }

  /** Resolves when the next message, of this size, may be read. Until `end`, each further call gives the same promise. */
  begin(bytes: number, reply: Reply | undefined): Promise<void> {
    this.begun ??= this.wait(bytes, reply);
    return this.begun;
  }

  end(): void {
    this.begun = undefined;
    clearTimeout(this.asking);
    this.turn.end();
  }

  close(): void {
    this.isClosed = true;
    this.end();
  }

  private async wait(bytes: number, reply: Reply | undefined): Promise<void> {
    this.asking = setTimeout(this.askForTime, ASK_FOR_TIME_AFTER_MS);
    const atHand = (await reply?.makeRoom(bytes)) ?? bytes;
    if (!this.isClosed) await this.turn.take(atHand);
  }
}
