import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { byName, readLock } from "../../src/config/lock.js";
import { scratchFile } from "../harness/processes.js";
import { lockFile, serverName } from "../support/large-config.js";

describe("a lock that is read in sections", () => {
  const LOCK = lockFile(24);
  const read = (text) => readLock(scratchFile("waybill.lock", text));
  const servers = Object.entries(parse(LOCK).servers);
  const whole = new Map(servers.map(([name, { tools }]) => [name, { tools: byName(tools), modern: new Map() }]));

  test.each([
    ["as it is written", LOCK],
    ["with a BOM, a comment and CRLF", `\ufeff# A comment.\n\n${LOCK}`.replaceAll("\n", "\r\n")],
    ["with other indentation", LOCK.replace(/^ /gm, "   ")],
    [
      "with another key after its servers",
      LOCK.replace(
        "complete:",
        `old:\n${LOCK.slice(LOCK.indexOf("  server-"), LOCK.indexOf("complete:")).replaceAll("server-", "old-")}complete:`,
      ),
    ],
  ])("has every server, %s", (_, text) => {
    expect(isDeepStrictEqual(read(text), whole)).toBe(true);
  });

  const LAST = `  ${serverName(23)}:`;
  const lastLine = LOCK.slice(0, LOCK.indexOf(LAST)).split("\n").length;

  test.each([
    ["cut between two servers", LOCK.slice(0, LOCK.indexOf(LAST)), "the file is cut short"],
    ["with a server twice", LOCK.replace(LAST, `  ${serverName(0)}:`), "is there twice"],
    ["with a mistake", LOCK.replace(LAST, `${LAST} @`), `at line ${lastLine}`],
  ])("is no lock, %s", (_, text, cause) => {
    expect(() => read(text)).toThrow(cause);
  });
});
