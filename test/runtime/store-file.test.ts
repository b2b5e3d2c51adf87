import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readSource } from "../../src/config/load.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { scratchFile, until } from "../harness/processes.js";
import { replaceFile } from "../support/files.js";

test("another host in the store's file is reported, without the URL, and another password is not", async () => {
  const file = scratchFile("url", "postgres://me:first@one.example/db");
  const live = await LiveConfig.open(readSource(scratchFile("w.yaml", stringify({ gate: {}, store: { file } })), {}));
  const said = [];
  live.watch((reload) => said.push(reload));
  replaceFile(file, "postgres://me:first@two.example/db");
  await until("the report", () => live.isStale);
  expect(JSON.stringify(said)).toContain("needs a restart");
  expect(JSON.stringify(said)).not.toMatch(/first|two/);
  writeFileSync(file, "postgres://me:second@one.example/db\n");
  await until("no problem", () => !live.isStale);
});
