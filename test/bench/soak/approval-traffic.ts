// Approvals that are asked for, approved, denied or both at once, while their calls are retried side by side.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { APPROVER, steps } from "../../support/approvals.js";
import { diceFor } from "../../support/dice.js";
import { checks } from "./checks.js";
import { repeatMany } from "./clock.js";
import { DEPLOYS, WORKER } from "./editions.js";
import { expectAnswer } from "./outages.js";
import { signedBy } from "./witness.js";

const ASKS = { protocol: "mcp", method: "tools/call", tool: "rollback_deploy" };
const DECISIONS = [["approve"], ["approve"], ["deny"], ["approve", "deny"], ["deny", "approve"]];
const EVENTS = { approve: "approval_approved", deny: "approval_denied" };
const RACERS = 3;
/** Long enough for retries, kills and pauses to meet a call that is running. */
const LONGEST_RUN_MS = 300;

const dice = diceFor("soak approvals");
const worker = (sub) => ({ sub, roles: WORKER });
const race = (step) => Promise.all(Array.from({ length: RACERS }, step));

/** One call that needs an approval. No other has its arguments, so the backend can count its runs. */
class Job {
  private readonly values = { deployId: randomUUID() };
  private approvalId;
  /** An approver has sent a yes, which may or may not have been heard. */
  private mayBeApproved = false;
  private isDenied = false;
  private runs = 0;

  constructor(
    private readonly client,
    private readonly trail,
    private readonly executor,
  ) {}

  async live() {
    this.approvalId = await (dice.chance(0.5) ? this.askAhead() : this.askByCall());
    if (!this.approvalId) return;
    await this.trail.changed(this.approvalId, "approval_requested");
    await this.retry();
    await Promise.all([
      ...dice.pick(DECISIONS).map((decision) => this.decide(decision)),
      this.misuse(),
      this.retries(),
    ]);
    await Promise.all([this.misuse(), this.retries()]);
    await this.retry();
    if (this.runs > 0) checks.secondRuns.count();
    if (this.runs > 0 && this.isDenied) checks.unapproved.fault("a denied call ran", this.details);
  }

  private get details() {
    return { approvalId: this.approvalId, executor: this.executor.sub, ...this.values };
  }

  private get api() {
    return steps({ as: (who, request) => this.client({ ...signedBy(who, "/approvals"), request }) });
  }

  private async askAhead() {
    const call = await this.api.ask({ server: DEPLOYS, arguments: this.values }, this.executor);
    expectAnswer(call, call.status === 201);
    return call.json?.approvalId;
  }

  private async askByCall() {
    const calls = await race(() => this.call(undefined));
    return calls.map(({ json }) => json?.result?._meta?.["waybill/approval"].approvalId).find(Boolean);
  }

  private async decide(decision) {
    this.mayBeApproved ||= decision === "approve";
    const call = await this.api.decide(this.approvalId, decision, APPROVER);
    expectAnswer(call, [200, 409].includes(call.status));
    if (call.status !== 200) return;
    this.isDenied ||= decision === "deny";
    await this.trail.changed(this.approvalId, EVENTS[decision]);
  }

  private retry() {
    return this.call(dice.pick([this.approvalId, undefined]));
  }

  private retries() {
    return race(() => sleep(dice.between(0, 20)).then(() => this.retry()));
  }

  /** The approval's id, from another caller or with other arguments. */
  private misuse() {
    return this.call(this.approvalId, dice.pick([{ who: worker("stranger") }, { values: { deployId: "another" } }]));
  }

  private async call(approvalId, change = {}) {
    const as = (who, request) =>
      this.client({ ...signedBy(who, request.path), request, asks: ASKS, run: (arrival) => this.run(arrival, who) });
    const hasNoApproval = !this.mayBeApproved || this.isDenied || Object.keys(change).length > 0;
    const options = { who: this.executor, server: DEPLOYS, values: this.values, ...change };
    const call = await steps({ as }).redeem(approvalId, options);
    const { result } = call.json ?? {};
    expectAnswer(call, result !== undefined);
    if (hasNoApproval) checks.unapproved.count();
    // A call that waits for its own request adds no row.
    if (result?.isError && !call.body.includes("approval_pending")) call.leavesRow("refused");
    if (result?.ranFor && result.ranFor !== call.traceId) call.leavesRow("replayed");
    return call;
  }

  private async run({ headers, body }, who) {
    const ran = { id: headers["x-mcp-approval-id"], who, values: JSON.parse(body).params.arguments };
    const approved = { id: this.approvalId, who: this.executor, values: this.values };
    const details = { ...this.details, ran };
    if (!this.mayBeApproved || !isDeepStrictEqual(ran, approved)) checks.unapproved.fault("one ran", details);
    else if (++this.runs > 1) checks.secondRuns.fault(`one ran ${this.runs} times`, details);
    await sleep(dice.between(0, LONGEST_RUN_MS));
    // The trace id tells a replay from the first answer.
    return { content: [], ranFor: headers.traceparent.split("-")[1] };
  }
}

export const approvalTraffic = (client, trail) =>
  repeatMany(3, 100, (_, loop) => new Job(client, trail, worker(`agent${loop}`)).live());
