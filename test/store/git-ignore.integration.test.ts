// A store beside a config that is in git.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { keepOutOfGit } from "../../dist/store/git-ignore.js";
import { ANY_PORT, startWaybill } from "../harness/processes.js";
import { newFolder } from "../support/files.js";
import { startUp } from "../support/up.js";

const GATE = { gate: { listen: ANY_PORT }, shutdown: { delay: "0s" } };

function takenByGit(cwd) {
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" });
  git("init");
  git("add", ".");
  return git("ls-files", "-z").split("\0").filter(Boolean);
}

test("git takes none of the store that up makes, also from a repository that is begun later", async () => {
  const up = await startUp(GATE);
  const isStore = (name) => name.startsWith("waybill.db");
  const found = [readdirSync(up.folder).filter(isStore), takenByGit(up.folder).filter(isStore)];
  await up.stop("SIGTERM");
  expect(found).toEqual([["waybill.db", "waybill.db-shm", "waybill.db-wal"], []]);
});

test.each([
  ["waybill", "", "\n"],
  ["a [b]*.db", "dist", "\n"],
  ["waybill.db", "\ufeffdist\r\nlogs\r\n", "\r\n"],
])("%s is added once to %j, and nothing else is ignored", (name, before, lineEnd) => {
  const folder = newFolder();
  for (const file of [name, `${name}-wal`, `${name}-shm`, "waybill.yaml", "a b.db"]) {
    writeFileSync(`${folder}/${file}`, "");
  }
  writeFileSync(`${folder}/.gitignore`, before);
  const ignore = () => {
    keepOutOfGit(`${folder}/${name}`);
    return readFileSync(`${folder}/.gitignore`, "utf8");
  };
  const after = ignore();
  expect(after.split(lineEnd).filter(Boolean).slice(0, -4)).toEqual(before.split(lineEnd).filter(Boolean));
  expect(ignore()).toBe(after);
  expect(takenByGit(folder)).toEqual([".gitignore", "a b.db", "waybill.yaml"]);
});

test("a .gitignore that cannot be written is a warning", async () => {
  const folder = newFolder();
  mkdirSync(`${folder}/.gitignore`);
  writeFileSync(`${folder}/waybill.yaml`, JSON.stringify(GATE));
  const waybill = await startWaybill(["--config", `${folder}/waybill.yaml`]);
  await waybill.stop();
  expect(waybill.lines).toContainEqual(expect.objectContaining({ msg: expect.stringContaining(".gitignore") }));
});
