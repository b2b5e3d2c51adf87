import { defineConfig } from "vitest/config";

/** The tests of one source folder that start Envoy or PostgreSQL. */
const INTEGRATION = [
  "test/approvals/page.test.ts",
  "test/release/**/*.test.ts",
  "test/store/**/*.test.ts",
  "test/wiring/kubernetes-istio*.test.ts",
];

/** Crashes, outages, restarts, bursts and matrices. They run in `make slow-test`, which keeps `make test` short. */
const SLOW = [
  "test/**/*.slow.test.ts",
  "test/e2e/access-{differential,lists,skew}.test.ts",
  "test/e2e/approvals-notices.test.ts",
  "test/e2e/config-drift.test.ts",
  "test/e2e/doctor{,-gate,-policy}.test.ts",
  "test/e2e/gate-{durability,large}.test.ts",
  "test/e2e/{load,live,live-load,up}.test.ts",
  "test/e2e/{operating,parts-thread}.test.ts",
  "test/e2e/trail.test.ts",
  "test/runtime/large-config.test.ts",
  "test/store/failures.test.ts",
];

function project(name: string, files: { include: string[]; exclude?: string[]; env?: Record<string, string> }) {
  return {
    test: { name, setupFiles: ["test/support/setup.ts"], testTimeout: 120_000, hookTimeout: 120_000, ...files },
  };
}

export default defineConfig({
  test: {
    // End-to-end tests mostly wait, so two files at once fit even two cores.
    maxWorkers: 2,
    // Prints each failure in full, with what its test logged, and then the totals.
    reporters: ["minimal"],
    projects: [
      project("unit", {
        include: ["test/**/*.test.ts"],
        exclude: ["test/{browser,cluster,deploy,e2e,interop,package}/**", ...INTEGRATION, ...SLOW],
        // A unit test that starts either program fails, even on a machine that has it.
        env: { ENVOY: "", POSTGRES_BIN: "" },
      }),
      project("integration", { include: INTEGRATION, exclude: SLOW }),
      project("e2e", { include: ["test/e2e/**/*.test.ts"], exclude: SLOW }),
      project("slow", { include: SLOW }),
      project("browser", { include: ["test/browser/**/*.test.ts"] }),
      project("interop", { include: ["test/interop/**/*.test.ts"] }),
      project("cluster", { include: ["test/cluster/**/*.test.ts"] }),
      project("deploy", { include: ["test/deploy/**/*.test.ts"] }),
      project("package", { include: ["test/package/**/*.test.ts"] }),
    ],
  },
});
