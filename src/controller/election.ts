// Chooses the one replica that writes, by a Lease. Replicas compare no clocks: each times for itself how long the
// Lease has gone unchanged.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout } from "node:timers/promises";
import { type V1Lease, V1MicroTime } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { type Api, causeOf, httpStatusOf } from "./api.js";

const RENEW_MS = 2000;
/** A leader that cannot renew stops writing well before another replica may begin. */
const LEAD_MS = 7000;
const LEASE_SECONDS = 10;

export class Election {
  private readonly identity = `${hostname()}_${randomUUID()}`;
  private leadsUntil = 0;
  private isStopped = false;
  private seen = { version: "", at: 0 };
  private lastCause: string | undefined;
  private round: Promise<void> = Promise.resolve();

  constructor(
    private readonly api: Api,
    private readonly namespace: string,
    private readonly name: string,
    private readonly log: Logger,
  ) {}

  get isLeader(): boolean {
    return !this.isStopped && performance.now() < this.leadsUntil;
  }

  async run(onElected: () => void): Promise<void> {
    for (; !this.isStopped; await setTimeout(RENEW_MS)) {
      const wasLeader = this.isLeader;
      this.round = this.claim().catch((error) => this.report(error));
      await this.round;
      if (wasLeader || !this.isLeader) continue;
      this.log.info("this replica leads");
      onElected();
    }
  }

  async resign(): Promise<void> {
    this.isStopped = true;
    await this.round;
    try {
      const lease = await this.api.readLease(this.namespace, this.name);
      if (lease?.spec?.holderIdentity === this.identity) await this.write(lease, "");
    } catch (error) {
      this.report(error);
    }
  }

  private async claim(): Promise<void> {
    const lease = await this.api.readLease(this.namespace, this.name);
    const now = performance.now();
    const version = lease?.metadata?.resourceVersion ?? "";
    if (version !== this.seen.version) this.seen = { version, at: now };
    const holder = lease?.spec?.holderIdentity;
    if (holder && holder !== this.identity) {
      this.leadsUntil = 0;
      if (now - this.seen.at < LEASE_SECONDS * 1000) return;
    }
    await this.write(lease, this.identity);
    this.leadsUntil = now + LEAD_MS;
    this.lastCause = undefined;
  }

  private write(lease: V1Lease | undefined, holderIdentity: string): Promise<V1Lease> {
    return this.api.writeLease(this.namespace, this.name, {
      metadata: lease?.metadata ?? { name: this.name },
      spec: { holderIdentity, leaseDurationSeconds: LEASE_SECONDS, renewTime: new V1MicroTime() },
    });
  }

  private report(error: unknown): void {
    const cause = causeOf(error);
    // A 409 only says that another replica was quicker.
    if (httpStatusOf(error) === 409 || cause === this.lastCause) return;
    this.lastCause = cause;
    this.log.warn({ cause }, "the Lease cannot be used, so this replica does not lead");
  }
}
