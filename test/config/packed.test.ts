import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../src/config/load.js";
import { byName, readLock } from "../../src/config/lock.js";
import { pack, Unpacker } from "../../src/config/packed.js";
import { readPackedLock, unpackLock } from "../../src/config/packed-lock.js";
import { ROOT, scratchFile } from "../harness/processes.js";
import { lockFile, oneFile, serverName, toolName } from "../support/large-config.js";

const sent = (text) => structuredClone(pack(parseConfig(text, "w.yaml")));

describe("a config", () => {
  test.each([
    ["the defaults", ""],
    ["rules, conditions and limits", readFileSync(`${ROOT}test/access/example.yaml`, "utf8")],
    ["many servers", oneFile(40, "https://id.example")],
  ])("with %s comes back as it was", async (_, text) => {
    expect(isDeepStrictEqual(await new Unpacker().unpack(sent(text)), parseConfig(text, "w.yaml"))).toBe(true);
  });

  test("has one object for a name, by host, path and name", async () => {
    const config = await new Unpacker().unpack(
      sent("mcp: { servers: { a: { host: a.example, url: 'http://b/c?d' } } }"),
    );
    const server = config.mcp.targets.listed.get("a");
    expect(server.url.searchParams.has("d")).toBe(true);
    expect(config.hosts.get("a.example")).toBe(server);
    expect(config.mounts.get("/mcp/a").target).toBe(server);
  });

  test("shares with the one before it only what is unchanged", async () => {
    const text = oneFile(4, "https://id.example");
    const edited = text.replace(`${toolName(1, 0)}: read`, `${toolName(1, 0)}: write`);
    const unpacker = new Unpacker();
    const before = await unpacker.unpack(sent(text));
    const after = await unpacker.unpack(sent(edited));
    expect(
      isDeepStrictEqual(
        [before, after],
        [text, edited].map((each) => parseConfig(each, "w.yaml")),
      ),
    ).toBe(true);
    expect(after.mcp.targets.listed.get(serverName(0))).toBe(before.mcp.targets.listed.get(serverName(0)));
  });

  test("is refused if it holds what would not arrive whole", () => {
    const config = parseConfig("", "w.yaml");
    expect(() => pack({ ...config, lockFile: new URLSearchParams() })).toThrow("URLSearchParams cannot be packed");
  });
});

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

  test("is packed with every tool, and only once", () => {
    const file = scratchFile("waybill.lock", LOCK);
    const packed = readPackedLock(file, "another digest");
    const unpacked = [...unpackLock(structuredClone(packed))].map(([name, server]) => [name, { ...server }] as const);
    expect(isDeepStrictEqual(new Map(unpacked), whole)).toBe(true);
    expect(readPackedLock(file, packed.digest)).toBeUndefined();
  });
});
