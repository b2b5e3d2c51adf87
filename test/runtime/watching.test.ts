import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { test } from "vitest";
import { readSource } from "../../src/config/load.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { scratchFile, scratchPath, until } from "../harness/processes.js";
import { replaceFile } from "../support/files.js";

const START = "a2a: { unlisted: refuse }\n";
const REST = "mcp: { unlisted: refuse }\n";
const WHOLE = START + REST;

/** `link` leads to `file`. `after` makes a change, and gives the result of the reload that follows. */
async function watching(which: "file" | "link") {
  const folder = scratchPath("watched");
  mkdirSync(join(folder, "v1"), { recursive: true });
  const paths = { file: join(folder, "v1/waybill.yaml"), link: join(folder, "waybill.yaml") };
  writeFileSync(paths.file, WHOLE);
  symlinkSync(paths.file, paths.link);
  const live = await LiveConfig.open(readSource(paths[which], {}));
  const results = [];
  live.watch(({ result }) => results.push(result));
  // Past the check for a change during start-up.
  await setTimeout(200);
  const after = async (change) => {
    results.length = 0;
    await change();
    return until("a reload", () => results[0]);
  };
  return { ...paths, folder, live, after };
}

const WRITES = {
  "a write in place": [(file) => writeFileSync(file, START), "held"],
  "a rename": [(file) => replaceFile(file, START), "applied"],
  "two renames, which can reuse the first inode": [
    (file) => {
      replaceFile(file, WHOLE);
      replaceFile(file, START);
    },
    "applied",
  ],
  "a rename, then a change of mode": [
    async (file) => {
      replaceFile(file, START);
      await setTimeout(20);
      chmodSync(file, 0o600);
    },
    "applied",
  ],
  "a rename, then a write in place": [
    (file) => {
      replaceFile(file, WHOLE);
      writeFileSync(file, START);
    },
    "held",
  ],
  "a removal, then a new file": [
    (file) => {
      rmSync(file);
      writeFileSync(file, START);
    },
    "held",
  ],
} as const;

for (const which of ["file", "link"] as const) {
  test.concurrent.for(Object.entries(WRITES))(
    `by the ${which}, a weaker config that comes by $0`,
    async ([, [write, result]], { expect }) => {
      const { file, live, after } = await watching(which);
      expect(await after(() => write(file))).toBe(result);
      expect(live.source.text).toBe(result === "held" ? WHOLE : START);
      expect(live.current.mcp.targets.unlisted).toBe(result === "held" ? "refuse" : "pass");
    },
  );
}

test.concurrent("a held file stays held when it is touched, and applies when it is completed", async ({ expect }) => {
  const { file, live, after } = await watching("file");
  expect(await after(() => writeFileSync(file, START))).toBe("held");
  expect(await after(() => utimesSync(file, new Date(), new Date()))).toBe("held");
  expect(await after(() => appendFileSync(file, `${REST}maxHeldBytes: 7`))).toBe("applied");
  expect(live.current.maxHeldBytes).toBe(7);
});

test.concurrent("a swapped symlink applies at once, and its new file is guarded in turn", async ({ expect }) => {
  const { folder, link, after } = await watching("link");
  const second = join(folder, "second.yaml");
  const swap = () => {
    writeFileSync(second, START);
    symlinkSync(second, `${link}.new`);
    renameSync(`${link}.new`, link);
  };
  expect(await after(swap)).toBe("applied");
  const recreate = () => {
    rmSync(second);
    writeFileSync(second, "{}");
  };
  expect(await after(recreate)).toBe("held");
});

test.concurrent("a file that is completed during start-up is not missed", async ({ expect }) => {
  const file = scratchFile("waybill.yaml", START);
  const live = await LiveConfig.open(readSource(file, {}));
  appendFileSync(file, REST);
  const outcome = await new Promise((resolve) => live.watch(resolve));
  expect([outcome.result, live.source.text]).toEqual(["applied", WHOLE]);
});
