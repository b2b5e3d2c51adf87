// A standing stream has no end of its own, so a client opens another whenever it ends. It does not outlast its token.
import type { Protocol } from "../contract/names.js";
import { CLOCK_SKEW_SECONDS } from "../contract/tokens.js";
import type { GateCall } from "./call.js";
import { GATE_REASONS, type Refusal } from "./decision.js";

const STANDING_METHODS: Readonly<Record<Protocol, readonly string[]>> = {
  mcp: ["stream", "subscriptions/listen", "events/stream"],
  a2a: ["SubscribeToTask"],
};

/** A timer cannot wait for weeks, and does not notice when the clock is set. */
const LONGEST_WAIT_MS = 60_000;
const RETRY_MS = 1000;

function ending(like: keyof typeof GATE_REASONS, reason: string, message: string): Refusal {
  return { kind: "refusal", failure: { ...GATE_REASONS[like], reason, message }, isRoutine: true };
}

export const TOKEN_EXPIRED = ending(
  "no_caller",
  "token_expired",
  "The token has expired. Get a new one, and open the stream again.",
);
export const STOPPING = ending("overloaded", "stopping", "A part of the gateway is stopping. Open the stream again.");
export const RENEWED = ending("overloaded", "renewed", "The gateway has news for you. Open the stream again.");

export function isStanding({ protocol, method }: GateCall): boolean {
  return STANDING_METHODS[protocol].includes(method);
}

/** A grant, a token or a block could end it. The gate then stays in the call until its response ends. */
export function canBeCut({ config, token, services }: GateCall): boolean {
  return (config.auth ?? token ?? services.store) !== undefined;
}

/** Calls `end` once Envoy would refuse the call's token, and then again every second for as long as the call is open. */
export function afterExpiry({ token, signal }: GateCall, end: () => void): void {
  if (typeof token?.exp !== "number" || signal.aborted) return;
  // Envoy counts in whole seconds, and takes the token through all of the last one.
  const refusedAt = (Math.floor(token.exp) + CLOCK_SKEW_SECONDS + 1) * 1000;
  let timer = setTimeout(check, 0);
  signal.addEventListener("abort", () => clearTimeout(timer));

  function check(): void {
    const leftMs = refusedAt - Date.now();
    timer = setTimeout(check, leftMs > 0 ? Math.min(leftMs, LONGEST_WAIT_MS) : RETRY_MS);
    if (leftMs <= 0) end();
  }
}
