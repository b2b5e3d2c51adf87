// When a notice that failed is sent again, as Standard Webhooks advises.

import { backoffMs } from "../../base/backoff.js";
import type { DeliveryFailure } from "./post.js";

export const GIVE_UP_MS = 3 * 86_400_000;
const FIRST_RETRY_MS = 1000;
const SLOWEST_RETRY_MS = 5 * 60_000;
/** Keeps notices that failed together from coming back together. */
const JITTER = 0.2;
/** A mistaken `Retry-After` must not silence a receiver for good. */
const LONGEST_PAUSE_MS = 86_400_000;
/** The receiver has too much to do, so its other notices wait as well. */
const OVERLOADED: readonly unknown[] = [429, 502, 504];

export interface Retry {
  /** For this notice. */
  readonly waitMs: number;
  /** For all notices to this receiver. */
  readonly pauseMs: number;
}

/** `chance` is from 0 to 1. */
export function retryAfter({ status, retryAfterMs }: DeliveryFailure, attempts: number, chance: number): Retry {
  const usualMs = backoffMs(FIRST_RETRY_MS, SLOWEST_RETRY_MS, attempts - 1) * (1 - JITTER * chance);
  const pauseMs = Math.min(retryAfterMs ?? (OVERLOADED.includes(status) ? usualMs : 0), LONGEST_PAUSE_MS);
  return { waitMs: Math.max(usualMs, pauseMs), pauseMs };
}
