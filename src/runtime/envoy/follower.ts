// Keeps Envoy in step with a config that changes, and goes on trying while it is not.
import pLimit from "p-limit";
import type { Logger } from "pino";
import { messageOf } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import type { LiveConfig } from "../reload/live-config.js";
import type { EnvoyAdmin } from "./admin.js";
import type { LastTaken } from "./last-taken.js";
import { isFailure, meaningOf, NOT_PUBLISHED, type Publication, type Publisher } from "./publisher.js";
import { type Candidate, publishStandIn, type StandIn } from "./stand-ins.js";

const RETRY_MS = 1000;
/** Envoy logs a warning each time that it rejects a file. */
const ASK_AGAIN_MS = 3000;

export interface Following {
  readonly live: Pick<LiveConfig, "current" | "source" | "planDigest">;
  readonly publisher: Publisher;
  readonly admin: EnvoyAdmin;
  readonly log: Logger;
  /** Where Envoy outlives this process. */
  readonly lastTaken?: LastTaken;
  /** Gets each config that Envoy has taken. */
  onTaken?(config: Config): void;
}

function meanwhile(standIn: StandIn | undefined): string {
  if (!standIn) return "It keeps what it had";
  return standIn.teams
    ? "These teams keep their last good entries, and the rest applies"
    : "Until then it gets only what the config takes away";
}

export class Follower {
  private readonly inTurn = pLimit(1);
  private taken: Candidate | undefined;
  private retry: NodeJS.Timeout | undefined;
  /** The last line about a failure, which a retry does not repeat. */
  private said: string | undefined;
  private isStopped = false;

  constructor(private readonly following: Following) {}

  /** Publishes the config in force, after any publication that is under way. It never rejects. */
  async update(): Promise<void> {
    // One that is waiting will take this change along.
    if (this.inTurn.pendingCount > 0) return;
    await this.inTurn(() => {
      this.said = undefined;
      return this.attempt();
    });
  }

  /** Goes on from a publication of the config in force that the caller has made. */
  start(first: Publication): Promise<void> {
    return this.inTurn(() => this.attempt(undefined, first));
  }

  stop(): void {
    this.isStopped = true;
  }

  private async attempt(isDue: () => Promise<boolean> = async () => true, made?: Publication): Promise<void> {
    clearTimeout(this.retry);
    if (this.isStopped) return;
    try {
      if (await isDue()) await this.publish(made);
      else this.retryLater(isDue);
    } catch (error) {
      this.fail({ problem: messageOf(error) }, `${NOT_PUBLISHED}, and keeps its old rules; Waybill goes on trying`);
      this.retryLater();
    }
  }

  private async publish(made: Publication | undefined): Promise<void> {
    const { live, publisher, admin, log, lastTaken, onTaken } = this.following;
    const wanted = { config: live.current, source: live.source };
    const publication = made ?? (await publisher.publish(wanted.config, live.planDigest, admin));
    const { hasCleared, ...fields } = publication;
    if (!isFailure(publication)) {
      this.markTaken(wanted);
      if (hasCleared) this.retryLater(hasCleared);
      log[publication.result === "rewritten" ? "warn" : "info"](fields, meaningOf(publication));
      if (publication.result === "applied") onTaken?.(wanted.config);
      return;
    }
    this.taken ??= lastTaken?.read(wanted);
    const standIn = publication.result === "ignored" ? undefined : await publishStandIn(wanted, this.taken, this.offer);
    this.fail({ ...fields, teams: standIn?.teams }, `${meaningOf(publication)}. ${meanwhile(standIn)}`);
    if (standIn) onTaken?.(standIn.config);
    if (hasCleared) this.retryLater(hasCleared);
  }

  private readonly offer = async (candidate: Candidate): Promise<boolean> => {
    const publication = await this.following.publisher.publishMeanwhile(candidate.config, this.following.admin);
    // That says nothing about this config, so all is tried again.
    if (publication.result === "ignored") throw new Error(`${publication.file}: ${meaningOf(publication)}`);
    if (!isFailure(publication)) this.markTaken(candidate);
    return !isFailure(publication);
  };

  private markTaken(candidate: Candidate): void {
    this.taken = candidate;
    this.following.lastTaken?.write(candidate.source);
  }

  private retryLater(isDue?: () => Promise<boolean>): void {
    const again = (): void => {
      if (this.inTurn.pendingCount + this.inTurn.activeCount === 0) void this.inTurn(() => this.attempt(isDue));
    };
    this.retry = setTimeout(again, isDue ? ASK_AGAIN_MS : RETRY_MS).unref();
  }

  private fail(fields: object, message: string): void {
    const line = JSON.stringify([fields, message]);
    if (line !== this.said) this.following.log.error(fields, message);
    this.said = line;
  }
}
