// The programs that follow the config. Each has a file of its own, so they fall out of step as real ones do.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { stringify } from "yaml";
import { ANY_PORT, freeAddress, Program, scratchPath, until, WAYBILL } from "../../harness/processes.js";
import { replaceFile } from "../../support/files.js";
import { nextLine, published } from "../../support/up.js";
import { checks } from "./checks.js";
import { HEAP_PROBE } from "./heap.js";

const BROKEN_EVERY = 3;
const INVALID = /^the new config is invalid/;
/** Envoy's health check runs once a second. */
const REJOIN_MS = 2000;
/** A replica starts while the load takes every core, which can be too slow for `startWaybill`. */
const START_MS = 120_000;

abstract class Follower {
  program;
  /** The number of the last edition that it confirmed. It holds that one or a later one. */
  confirmed;
  protected readonly file = scratchPath("waybill.yaml");
  protected readonly inTurn = pLimit(1);

  constructor(protected readonly editions) {}

  protected abstract launch();
  /** Resolves to the log line that says what became of `edit`, and whether it was taken. */
  protected abstract take(edit);

  protected settingsOf({ settings }) {
    return settings;
  }

  async start() {
    const edition = this.editions.newest;
    this.write(edition);
    this.program = await this.launch();
    this.confirmed = edition.number;
    return this;
  }

  /** Gives it the newest edition, and now and then a broken file first. */
  catchUp() {
    return this.inTurn(async () => {
      const edition = this.editions.newest;
      if (edition.number === this.confirmed) return;
      if (edition.number % BROKEN_EVERY === 0) {
        await nextLine(this.program, INVALID, () => replaceFile(this.file, "a2a: ["));
      }
      const { line, isTaken } = await this.take(() => this.write(edition));
      checks.changes.judge(isTaken, `edition ${edition.number} was not taken`, line);
      if (isTaken) this.confirmed = edition.number;
    });
  }

  private write(edition) {
    replaceFile(this.file, stringify(this.settingsOf(edition)));
  }
}

export class Replica extends Follower {
  /** By the flag that tells `waybill envoy-config` of each. */
  addresses;

  /** It comes back at the same addresses, since Envoy knows it by them. */
  async start() {
    this.addresses ??= { waybill: await freeAddress(), gate: await freeAddress(), approvals: await freeAddress() };
    return super.start();
  }

  restart(end) {
    return this.inTurn(async () => {
      await end(this.program);
      await this.start();
      await sleep(REJOIN_MS);
    });
  }

  protected settingsOf({ settings }) {
    const placed = (part) => ({ ...settings[part], listen: this.addresses[part] });
    return { ...settings, gate: placed("gate"), approvals: placed("approvals") };
  }

  protected async launch() {
    const args = [WAYBILL, "serve", "--config", this.file, "--listen", this.addresses.waybill, "--admin", ANY_PORT];
    const program = new Program(process.execPath, args, HEAP_PROBE);
    const hasSettled = () => program.child.exitCode !== null || program.lines.some(({ msg }) => msg === "ready");
    await until("a replica to start", hasSettled, START_MS);
    await program.line({ msg: "ready" });
    return program;
  }

  protected async take(edit) {
    const line = await nextLine(this.program, /^(config reloaded|the (new )?config )/, edit);
    return { line, isTaken: line.msg === "config reloaded" };
  }
}

/** `waybill envoy-config --watch`, which confirms an edition once Envoy runs it. */
export class Watcher extends Follower {
  bootstrapFile;

  constructor(
    editions,
    private readonly flags,
  ) {
    super(editions);
  }

  protected async launch() {
    const args = [WAYBILL, "envoy-config", "--config", this.file, "--watch", ...this.flags];
    const program = new Program(process.execPath, args);
    this.bootstrapFile = (await program.line({ msg: "watching" })).bootstrap;
    return program;
  }

  protected async take(edit) {
    const line = await published(this.program, edit);
    return { line, isTaken: line.result === "applied" };
  }
}
