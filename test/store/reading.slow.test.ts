// `waybill audit` only reads.
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { append } from "../../dist/audit/trail.js";
import { openStore } from "../../dist/store/store.js";
import { scratchFile, scratchPath, WAYBILL } from "../harness/processes.js";
import { loadPostgres, loadSqlite, textOf } from "../release/stores/setup.js";
import { query, startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();
afterAll(postgres.stop);

/** Root ignores a file's mode, unless it gives up that right. */
const OBEYING_MODES = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : [];

function run(...words) {
  const [command, ...args] = [...OBEYING_MODES, ...words];
  return spawnSync(command, args, { encoding: "utf8" });
}

function audit(store, ...flags) {
  const config = scratchFile("waybill.yaml", JSON.stringify({ store, gate: {} }));
  return run(process.execPath, WAYBILL, "audit", "--config", config, ...flags);
}

/** The name has what a file: URI must escape. */
function fileInNewFolder() {
  const folder = scratchPath("store ?#%41");
  mkdirSync(folder);
  return join(folder, "waybill.db");
}

const contentsOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "base64")]);

/** A released store whose newest row is only in its log. */
function storeWithLog(suffixes) {
  const source = loadSqlite(scratchPath("waybill.db"));
  const writer = new Database(source);
  writer.exec("insert into audit (time, event, target, operation) values (0, 'call', 's', 't')");
  const file = fileInNewFolder();
  for (const suffix of suffixes) copyFileSync(source + suffix, file + suffix);
  writer.close();
  return file;
}

const RELEASED = textOf("sqlite-audit.txt");
const WITH_NEWEST = `${RELEASED}1970-01-01T00:00:00.000Z  someone unverified called t at s\n`;

test.each([
  ["a closed file", () => loadSqlite(fileInNewFolder()), RELEASED],
  ["a file as a crash leaves it", () => storeWithLog(["", "-wal", "-shm"]), WITH_NEWEST],
  ["a copy of a file and its log", () => storeWithLog(["", "-wal"]), WITH_NEWEST],
])("%s is read without a change to its folder, and when nothing there can be written", (_, make, stdout) => {
  const file = make();
  const folder = dirname(file);
  const before = contentsOf(folder);
  expect(audit(file)).toMatchObject({ status: 0, stdout });
  expect(contentsOf(folder)).toEqual(before);

  for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o444);
  chmodSync(folder, 0o555);
  onTestFinished(() => chmodSync(folder, 0o755));
  expect(run("touch", join(folder, "new")).stderr).toContain("touch:");
  expect(audit(file)).toMatchObject({ status: 0, stdout });
});

test("a PostgreSQL role needs only to select from two tables", async () => {
  const url = await loadPostgres(await postgres.database());
  await query(url, "create role auditor login; alter role auditor set default_transaction_read_only = on");
  const asAuditor = url.replace("waybill@", "auditor@");
  expect(audit(asAuditor)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^store: .*permission denied/) });
  await query(url, "grant select on audit, migrations to auditor");
  expect(audit(asAuditor)).toMatchObject({ status: 0, stdout: textOf("postgres-audit.txt") });
});

test("a store with no trail has no rows, and is given no tables", async () => {
  const file = scratchFile("empty.db", "");
  const url = await postgres.database();
  for (const store of [file, url]) expect(audit(store, "--json")).toMatchObject({ status: 0, stdout: "[]\n" });
  expect(readFileSync(file, "utf8")).toBe("");
  expect(await query(url, "select 1 from pg_tables where schemaname = 'public'")).toEqual([]);
});

test("a newer schema, and a file that is no database, get advice", async () => {
  const url = await loadPostgres(await postgres.database());
  await query(url, "insert into migrations values (99)");
  expect(audit(url).stderr).toMatch(/^store: its schema is version 99.*newer release\n$/);
  const text = scratchFile("text.db", "not a database, but long enough to be read as one");
  expect(audit(text).stderr).toMatch(/^store: cannot be read \(file is not a database\).*\n$/);
});

test("a store in use is printed with every digit, and with nothing that a terminal would obey", async () => {
  const file = scratchPath("waybill.db");
  const store = await openStore({ kind: "sqlite", file }, expect.unreachable);
  onTestFinished(() => store.close());
  const details = '{"arguments":{"n":9007199254740993,"text":"\u009b\u202e"}}';
  await append(await store.ready(), { event: "call", target: "s", operation: "t", caller: "\u009b", details });
  const text = audit(file).stdout;
  const json = audit(file, "--json").stdout;
  for (const output of [text, json]) {
    expect(output).toContain('{"n":9007199254740993,');
    expect(output).not.toMatch(/[\u009b\u202e]/);
  }
  expect(JSON.parse(json)).toMatchObject([{ caller: "\u009b", details: JSON.parse(details) }]);
});
