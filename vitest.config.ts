import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], exclude: string[] = []) => ({
  test: { name, include, exclude, setupFiles: ["test/support/setup.ts"], testTimeout: 120_000, hookTimeout: 120_000 },
});

export default defineConfig({
  test: {
    // End-to-end tests mostly wait, so two files at once fit even two cores.
    maxWorkers: 2,
    reporters: ["dot"],
    projects: [
      project("unit", ["test/**/*.test.ts"], ["test/{browser,deploy,e2e,interop,package}/**"]),
      project("e2e", ["test/e2e/**/*.test.ts"]),
      project("browser", ["test/browser/**/*.test.ts"]),
      project("interop", ["test/interop/**/*.test.ts"]),
      project("deploy", ["test/deploy/**/*.test.ts"]),
      project("package", ["test/package/**/*.test.ts"]),
    ],
  },
});
