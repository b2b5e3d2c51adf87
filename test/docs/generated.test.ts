import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GENERATED } from "../../scripts/generate/files.js";

test.each(Object.entries(GENERATED))("%s is current", (file, contents) => {
  expect(readFileSync(file, "utf8"), "run make generate").toBe(contents());
});
