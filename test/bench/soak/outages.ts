// When a replica was killed or paused, and what that excuses.
import { checks } from "./checks.js";

/** Envoy's health checks need a moment to see a replica again, and its locks in the store last up to 4 s. */
const RECOVERY_MS = 6000;
/** The gate waits this long for a row that follows a call, so the row of an older call has left the backlog. */
const BACKLOG_MS = 2000;

const outages = [];
const deaths = [];
let failedInOutages = 0;

const overlaps = ({ sentAt, endedAt }, { from, to }) => sentAt <= to && endedAt >= from;

export async function outage(cause) {
  const period = { from: Date.now(), to: Number.POSITIVE_INFINITY };
  outages.push(period);
  await cause();
  period.to = Date.now() + RECOVERY_MS;
}

export async function kill(program) {
  const from = Date.now() - BACKLOG_MS;
  await program.stop("SIGKILL");
  deaths.push({ from, to: Date.now() });
}

/** Whether a row that follows this call may have been in the memory of a replica when it was killed. */
export const metKill = (call) => deaths.some((death) => overlaps(call, death));

/** Outside an outage, every request must get the answer that is due to it. */
export function expectAnswer(call, isRight) {
  const { request, status, body } = call;
  if (!outages.some((period) => overlaps(call, period))) {
    const details = { path: request.path, sent: String(request.body).slice(0, 200), status, body };
    checks.answers.judge(isRight, "a wrong answer", details);
  } else if (!isRight) {
    checks.answers.note = `${++failedInOutages} requests failed during them`;
  }
}

/** Adds the reply and its times to `call`. A broken connection gives the status 0. */
export async function timed(call, sending) {
  call.sentAt = Date.now();
  const reply = await sending().catch((error) => ({ status: 0, body: error.message }));
  return Object.assign(call, { status: reply.status, body: reply.body, endedAt: Date.now() });
}
