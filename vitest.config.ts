import { readdirSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** A file's name says its tier, as in `labels.e2e.test.ts`. With none it is a unit test. */
const TIERS = ["integration", "e2e", "slow"];
/** Each of these needs tools of its own, and has a folder. */
const SUITES = ["browser", "cluster", "deploy", "interop", "package"];

// `.oldest` after the tier runs the file on the oldest supported Envoy too.
const WELL_NAMED = new RegExp(`^[^.]+(\\.(${TIERS.join("|")})(\\.oldest)?)?\\.test\\.ts$`);
const misnamed = readdirSync(new URL("test", import.meta.url), { recursive: true, encoding: "utf8" }).filter(
  (file) => /\..*\.ts$/.test(file) && !WELL_NAMED.test(file),
);
if (misnamed.length > 0) {
  throw new Error(`Name a test file NAME[.${TIERS.join("|")}[.oldest]].test.ts, unlike ${misnamed.join(", ")}`);
}

function project(name: string, files: { include: string[]; exclude?: string[]; env?: Record<string, string> }) {
  // These bound a hang. They are long, since many files share two cores.
  const patience = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 45_000 } } };
  return { test: { name, setupFiles: ["test/support/setup.ts"], ...patience, ...files } };
}

const tierFiles = (tier: string) => `test/**/*.${tier}{,.oldest}.test.ts`;
const suiteFiles = (suite: string) => `test/${suite}/**/*.test.ts`;

export default defineConfig({
  test: {
    // Tests often wait, so three files at once fit two cores.
    maxWorkers: 3,
    // Prints each failure in full, with what its test logged, and then the totals.
    reporters: ["minimal"],
    projects: [
      project("unit", {
        include: ["test/**/*.test.ts"],
        exclude: [...TIERS.map(tierFiles), ...SUITES.map(suiteFiles)],
        // A unit test that starts either program fails, even on a machine that has it.
        env: { ENVOY: "", POSTGRES_BIN: "" },
      }),
      ...TIERS.map((tier) => project(tier, { include: [tierFiles(tier)], exclude: SUITES.map(suiteFiles) })),
      ...SUITES.map((suite) => project(suite, { include: [suiteFiles(suite)] })),
    ],
  },
});
