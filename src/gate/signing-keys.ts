// Follows the issuer's keys, so that the calls of a withdrawn one end, and stay out while Envoy still takes it.
import { createRemoteJWKSet } from "jose";
import type { Logger } from "pino";
import { messageOf } from "../base/errors.js";
import type { Config } from "../config/config.js";
import { keysIn } from "../identity/key-set.js";
import { WithdrawnKeys } from "../identity/withdrawn-keys.js";

export const FETCH_KEYS_EVERY_MS = 30_000;
/** A token of an unknown key makes the gate look for a newer set, at most this often. */
const COOLDOWN_MS = 5000;

export class SigningKeys {
  private readonly keys = new WithdrawnKeys();
  /** The URL that is followed. That begins with the first call whose token is of its issuer. */
  private source: string | undefined;
  private fetching: Promise<void> = Promise.resolve();
  private fetchedAt = 0;
  /** When the fetch began whose keys are in force. */
  private takenAt = 0;
  private isFailing = false;

  constructor(
    private readonly config: () => Config,
    private readonly log: Logger,
    private readonly onWithdrawn: () => void,
  ) {
    void this.refresh();
  }

  /** The keys of a file are taken at once. */
  async refresh(): Promise<void> {
    const { jwks, keySet } = this.config().auth ?? {};
    if (keySet && this.keys.follow(keysIn(keySet))) this.onWithdrawn();
    if (jwks instanceof URL && jwks.href === this.source) await this.fetch(jwks);
  }

  /** For the Authorization header of a call whose token `auth` accepts. */
  async isWithdrawn(authorization: string): Promise<boolean> {
    const jwks = this.config().auth?.jwks;
    if (jwks instanceof URL && jwks.href !== this.source) void this.fetch(jwks);
    if (this.keys.isEmpty || !(await this.keys.mayHaveSigned(authorization))) return false;
    await (performance.now() - this.fetchedAt > COOLDOWN_MS ? this.refresh() : this.fetching);
    return this.keys.mayHaveSigned(authorization);
  }

  /** While the issuer cannot be reached, the last keys stand. */
  private fetch(url: URL): Promise<void> {
    this.source = url.href;
    const startedAt = performance.now();
    this.fetchedAt = startedAt;
    const remote = createRemoteJWKSet(url);
    const take = (): void => {
      // An answer that is overtaken must not bring a key back.
      if (startedAt < this.takenAt) return;
      this.takenAt = startedAt;
      this.isFailing = false;
      if (this.keys.follow(remote.jwks()?.keys ?? [])) this.onWithdrawn();
    };
    const fail = (error: unknown): void => {
      const message = "auth.jwks cannot be fetched, so the open calls of a key that is withdrawn there would go on";
      if (!this.isFailing) this.log.warn({ problem: messageOf(error) }, message);
      this.isFailing = true;
    };
    this.fetching = remote.reload().then(take, fail);
    return this.fetching;
  }
}
