// A SQLite store holds secrets and the arguments of calls, and by default it lies beside a config that is in git.
import { appendFileSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const COMMENT = "# Waybill's store";

/** Adds the store's files to the `.gitignore` beside them. That also holds if the folder is put into git later. */
export function keepOutOfGit(file: string): void {
  const target = realpathSync(file);
  const list = join(dirname(target), ".gitignore");
  const text = existsSync(list) ? readFileSync(list, "utf8") : "";
  const present = new Set(text.split("\n").map((line) => line.trim()));
  const name = basename(target).replace(/[\\*?[]/g, "\\$&");
  const missing = ["", "-wal", "-shm"].map((suffix) => `/${name}${suffix}`).filter((line) => !present.has(line));
  if (missing.length === 0) return;
  const lines = [...(text === "" || text.endsWith("\n") ? [] : [""]), COMMENT, ...missing, ""];
  appendFileSync(list, lines.join(text.includes("\r\n") ? "\r\n" : "\n"));
}
