// A real PostgreSQL, on loopback, in a scratch folder.
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { freeAddress, Program, scratchPath, until } from "../../deploy/demo/processes.js";

const NOBODY = 65534;

function binary(name) {
  if (process.env.POSTGRES_BIN) return join(process.env.POSTGRES_BIN, name);
  throw new Error("POSTGRES_BIN is not set. Run this through make, which installs PostgreSQL.");
}

export async function query(url, text, values?) {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(text, values)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

export async function startPostgres() {
  const data = scratchPath("postgres");
  mkdirSync(data);
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) {
    chmodSync(dirname(data), 0o711);
    chownSync(data, NOBODY, NOBODY);
  }
  const options = { ...user, cwd: data };
  execFileSync(
    binary("initdb"),
    ["-D", data, "-U", "waybill", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    { ...options, stdio: "pipe" },
  );
  const address = await freeAddress();
  const urlOf = (database) => `postgres://waybill@${address}/${database}`;
  let server: Program;
  let databases = 0;

  async function start() {
    server = new Program(
      binary("postgres"),
      ["-D", data, "-h", "127.0.0.1", "-p", address.split(":")[1], "-k", ""],
      {},
      options,
    );
    await until("PostgreSQL", () => query(urlOf("postgres"), "select 1").catch(() => false));
  }
  await start();
  return {
    start,
    /** Ends at once, as a crash would. */
    stop: () => server.stop("SIGQUIT"),
    /** The URL of an empty database. */
    async database() {
      const name = `test${++databases}`;
      await query(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
  };
}
