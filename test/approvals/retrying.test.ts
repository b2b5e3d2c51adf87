import { expect, test } from "vitest";
import { waitAskedBy } from "../../src/approvals/notices/post.js";
import { retryAfter } from "../../src/approvals/notices/schedule.js";

const NOW = Date.UTC(2026, 2, 1, 2, 0, 0);

test.each([
  ["120", 120_000],
  [["3", "9"], 3000],
  ["Sun, 01 Mar 2026 02:01:00 GMT", 60_000],
  ["Sunday, 01-Mar-26 02:01:00 GMT", 60_000],
  ["Sun Mar  1 02:01:00 2026", 60_000],
  ...["Sun, 01 Mar 2026 01:00:00 GMT", "-5", "1.5", "Soon", "", undefined].map((header) => [header, undefined]),
])("Retry-After: %j asks for %j ms", (header, wait) => expect(waitAskedBy(header, NOW)).toBe(wait));

test.each([
  [{ status: 500 }, 1, 0, { waitMs: 1000, pauseMs: 0 }],
  [{ status: 500 }, 3, 1, { waitMs: 3200, pauseMs: 0 }],
  [{}, 5000, 0, { waitMs: 300_000, pauseMs: 0 }],
  ...[429, 502, 504].map((status) => [{ status }, 2, 0, { waitMs: 2000, pauseMs: 2000 }]),
  [{ status: 503, retryAfterMs: 0 }, 2, 0, { waitMs: 2000, pauseMs: 0 }],
  [{ status: 503, retryAfterMs: 3_600_000 }, 1, 1, { waitMs: 3_600_000, pauseMs: 3_600_000 }],
  [{ status: 503, retryAfterMs: Infinity }, 1, 0, { waitMs: 86_400_000, pauseMs: 86_400_000 }],
])("%j at attempt %i, with chance %i, gives %j", (failure, attempts, chance, retry) => {
  expect(retryAfter(failure, attempts, chance)).toEqual(retry);
});
