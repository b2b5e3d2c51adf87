// Asks an MCP server for its tools and prompts, with the official client.
import { setTimeout } from "node:timers/promises";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import * as z from "zod";
import { byName, formFor, type LockedServer, type Tools, type ToolsByEra, toolDefinition } from "../config/lock.js";
import { FIRST_MODERN_VERSION, isSameTool, type ToolDefinition } from "../mcp/tool-definition.js";
import { type ToolChange, toolChanges } from "./changes.js";
import { type Remote, TIMEOUT_MS } from "./remote.js";

const MAX_ENTRIES = 10_000;
const MAX_LIST_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 100;
const GOODBYE_MS = 2000;
/** A description that has the time in it differs after this. */
const REPEAT_AFTER_MS = 1000;

/** Some servers list a tool only to a client that could use it. This one refuses whatever it is then asked for. */
const CAPABILITIES = { sampling: {}, elicitation: { form: {}, url: {} }, roots: {} };
const WITH_APPS = {
  ...CAPABILITIES,
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};

/** The client's own schemas would drop the fields that they do not know, and the lock must have every one. */
const page = z.object({
  tools: z.array(toolDefinition).nullish(),
  prompts: z.array(toolDefinition).nullish(),
  nextCursor: z.string().nullish(),
});

type Way = "handshake" | "modern" | "sse";

interface Listing {
  readonly tools: readonly ToolDefinition[];
  readonly prompts: readonly string[];
  /** Where the client posted. */
  readonly endpoint: URL | undefined;
}

export interface McpServer extends LockedServer {
  readonly protocol: "mcp";
  /** After any redirect. */
  readonly url: URL;
  readonly prompts: readonly string[];
  /** Set if it speaks HTTP+SSE: the path to which it tells clients to post. */
  readonly messagePath: string | undefined;
  /** How a second listing differed from the first. No lock can match such a tool. */
  readonly unsteady: readonly ToolChange[];
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(levels - 1, inner));
}

async function everyPage(client: Client, list: "tools" | "prompts"): Promise<ToolDefinition[]> {
  const entries: ToolDefinition[] = [];
  const cursors = new Set<string | undefined>();
  let bytes = 0;
  let cursor: string | undefined;
  while (!cursors.has(cursor)) {
    cursors.add(cursor);
    const result = await client.request({ method: `${list}/list`, params: cursor ? { cursor } : {} }, page, {
      timeout: TIMEOUT_MS,
    });
    if (nestsDeeperThan(MAX_DEPTH, result)) throw new Error(`a definition nests over ${MAX_DEPTH} levels deep`);
    for (const entry of result[list] ?? []) entries.push(entry);
    bytes += JSON.stringify(result).length;
    if (Math.max(entries.length, cursors.size) > MAX_ENTRIES || bytes > MAX_LIST_BYTES) {
      throw new Error(`over the limit of ${MAX_ENTRIES} ${list} or pages, or of ${MAX_LIST_BYTES} bytes`);
    }
    if (!result.nextCursor) return entries;
    cursor = result.nextCursor;
  }
  throw new Error(`its pages of ${list} lead in a circle`);
}

/** An `Error` if the server does not speak this way. Throws if it does, and then fails. */
async function listing(remote: Remote, way: Way, hasApps = false): Promise<Listing | Error> {
  const mode = way === "modern" ? { pin: FIRST_MODERN_VERSION } : "legacy";
  const options = {
    capabilities: hasApps ? WITH_APPS : CAPABILITIES,
    versionNegotiation: { mode },
    logger: {},
  } as const;
  const client = new Client({ name: "waybill", version: "1" }, options);
  const transport =
    way === "sse"
      ? new SSEClientTransport(remote.url, { fetch: remote.fetch })
      : new StreamableHTTPClientTransport(remote.url, { fetch: remote.fetch });
  try {
    // The client's own timeout leaves out the wait for a stream's first event.
    const tooLate = setTimeout(TIMEOUT_MS, new Error(`no answer in ${TIMEOUT_MS / 1000} s`), { ref: false });
    const failure = await Promise.race([
      client.connect(transport).catch((error) => new Error(remote.quote(error))),
      tooLate,
    ]);
    if (failure) return failure;
    const offered = client.getServerCapabilities();
    const tools = offered?.tools ? await everyPage(client, "tools") : [];
    // Prompts are not locked, and some servers offer them and then cannot list any.
    const prompts = offered?.prompts ? await everyPage(client, "prompts").catch(() => []) : [];
    return { tools, prompts: prompts.map(({ name }) => name), endpoint: remote.lastPost };
  } catch (error) {
    throw remote.failure(
      `it is an MCP server, but its tools cannot be listed (${remote.quote(error)}); mend the server`,
    );
  } finally {
    // A bridge keeps a process for each session that is left open.
    const goodbye = "terminateSession" in transport && transport.terminateSession().catch(() => {});
    await Promise.race([goodbye, setTimeout(GOODBYE_MS, undefined, { ref: false })]);
    await client.close();
  }
}

/** The tools of a listing that differ from what `known` gives. There are none if the server does not speak that way. */
function differing(found: Listing | Error | undefined, known: (tool: string) => ToolDefinition | undefined): Tools {
  if (!found || found instanceof Error) return new Map();
  return byName(found.tools.filter((tool) => !isSameTool(known(tool.name), tool)));
}

const alone = (tools: Tools): LockedServer => ({ tools, modern: new Map() });

/** Tools that are as the lock has them have been listed twice already. */
async function unsteadyTools(remote: Remote, way: Way, tools: Tools, locked: Tools): Promise<ToolChange[]> {
  if (toolChanges(alone(locked), alone(tools)).length === 0) return [];
  await setTimeout(REPEAT_AFTER_MS);
  const again = await listing(remote, way);
  return again instanceof Error ? [] : toolChanges(alone(tools), alone(byName(again.tools)));
}

/** Undefined if the server does not let a client with MCP Apps connect. */
async function appTools(
  remote: Remote,
  way: Way,
  plain: ToolsByEra,
  hasModern: boolean,
): Promise<ToolsByEra | undefined> {
  const usual = await listing(remote, way, true);
  if (usual instanceof Error) return undefined;
  const tools = differing(usual, (name) => plain.tools.get(name));
  const soFar = { ...plain, apps: alone(tools) };
  const modern = hasModern ? await listing(remote, "modern", true) : undefined;
  return { tools, modern: differing(modern, (name) => formFor(soFar, { isModern: true, hasApps: true }, name)) };
}

/** An `Error` with the reason if it is no MCP server. Clients of every kind will call, so it asks as each of them. */
export async function probeMcp(remote: Remote, locked?: LockedServer): Promise<McpServer | Error> {
  /** `first` came by `way`, and `modern` is a further listing if the server speaks both eras. */
  async function serverOf(way: Way, first: Listing, modern?: Listing): Promise<McpServer> {
    const tools = byName(first.tools);
    const plain = { tools, modern: differing(modern, (name) => tools.get(name)) };
    return {
      ...plain,
      apps: await appTools(remote, way, plain, modern !== undefined),
      protocol: "mcp",
      url: (way === "sse" ? undefined : first.endpoint) ?? remote.url,
      prompts: first.prompts,
      messagePath: way === "sse" ? first.endpoint?.pathname : undefined,
      unsteady: await unsteadyTools(remote, way, tools, locked?.tools ?? new Map()),
    };
  }

  const usual = await listing(remote, "handshake");
  if (usual instanceof Error) remote.stopAtDeadEnd();
  const modern = await listing(remote, "modern");
  if (!(usual instanceof Error)) return serverOf("handshake", usual, modern instanceof Error ? undefined : modern);
  if (!(modern instanceof Error)) return serverOf("modern", modern);
  const old = await listing(remote, "sse");
  return old instanceof Error ? usual : serverOf("sse", old);
}
