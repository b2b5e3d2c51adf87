import * as z from "zod";
import { A2A_JSONRPC_METHODS, A2A_RESERVED_METHODS } from "../a2a/methods.js";
import { A2A_OWN_HEADERS } from "../contract/labels.js";
import { MCP_METHODS, MCP_RESERVED_METHODS } from "../mcp/methods.js";
import { agentDiscoverySection, discoverySection } from "./discovery.js";
import { filePath } from "./free-text.js";
import { agentGateKeys, approvalsSection, gateSection, toolSection } from "./gate.js";
import { storeSetting } from "./store-setting.js";
import {
  address,
  byteCount,
  choice,
  duration,
  flag,
  hostName,
  httpUrl,
  itemName,
  keptHeader,
  oneOrList,
  publicPath,
  section,
  targetName,
} from "./values.js";

export const bodyLimit = byteCount(2 ** 29);

const file = filePath("the path of a PEM file");
const unlisted = choice("other", "refuse", "pass").optional();
const tool = z.union([z.string().pipe(choice("read", "write")), toolSection], "write read, write or a mapping");

const targetKeys = {
  url: httpUrl.optional().describe("The backend's address. Generated routes forward to it and rewrite to its path."),
  path: oneOrList(publicPath).optional().describe("Where it is published, in place of <prefix>/<name>."),
  host: oneOrList(hostName).optional().describe("A host name that it owns. gRPC agents need one."),
  mode: choice("enforce", "observe").optional().describe("observe forwards what would be refused. For roll-outs."),
};

const agent = section({
  ...targetKeys,
  ...agentGateKeys,
  grpcUrl: httpUrl.optional().describe("Where the agent serves gRPC, if not at the host and port of url."),
  card: httpUrl.optional().describe("Where the agent serves its card, if not under url."),
  discovery: agentDiscoverySection.optional().describe("How discovery treats this agent."),
});

const server = section({
  ...targetKeys,
  tools: z
    .union([z.record(itemName, tool), z.array(itemName)], "write a mapping of tool names to read or write")
    .optional()
    .describe("Each tool, as read or write. In a plain list, every tool is write."),
  prompts: z.array(itemName, "write a list of prompt names").optional().describe("The server's prompts."),
  unlisted: unlisted.describe("What becomes of a tool or prompt that is not listed."),
});

function protocolKeys(prefix: string, builtIn: readonly string[]) {
  const extension = itemName.refine((text) => !builtIn.includes(text), "this name is built in; remove it");
  return {
    enabled: flag.default(true).describe("Whether to label it. Stripping never stops."),
    prefix: publicPath.prefault(prefix).describe("Requests under <prefix>/<name> belong to this protocol."),
    unlisted: unlisted.describe("What becomes of an agent or server that is not listed."),
    methods: z.array(extension, "write a list of methods").default([]).describe("Extension methods to label by name."),
  };
}

function byName<Entry extends z.ZodType>(entry: Entry) {
  return z.record(targetName, entry.nullable(), "write a mapping of names to their settings").optional();
}

export const configSchema = section({
  listen: address.prefault("127.0.0.1:9002").describe("The label stage: HOST:PORT or unix:/path."),
  admin: address.prefault("127.0.0.1:9090").describe("Serves /metrics, /healthz and /readyz."),
  tls: section({
    cert: file.describe("The certificate chain."),
    key: file.describe("The private key."),
    clientCa: file.optional().describe("Demand a client certificate signed by this authority."),
  })
    .optional()
    .describe("TLS on the label stage and the gate. Paths are relative to this file."),
  maxBodyBytes: bodyLimit.default(16 * 1024 * 1024).describe("Larger bodies are refused with 413."),
  maxHeldBytes: byteCount(2 ** 40)
    .default(128 * 1024 * 1024)
    .describe("The most bytes of large bodies in memory at once. Past it, they get a 503."),
  keepHeaders: z
    .array(keptHeader, "write a list of header names")
    .default([...A2A_OWN_HEADERS])
    .describe("The x-a2a-* and x-mcp-* headers that are not stripped. A list here replaces the default."),
  shutdown: section({
    delay: duration.prefault("2s").describe("How long to go on serving after SIGTERM, so Envoy can move away."),
    timeout: duration.prefault("20s").describe("How long to wait for open calls after that."),
  }).prefault({}),
  a2a: section({
    ...protocolKeys("/a2a", [...A2A_JSONRPC_METHODS.keys(), ...A2A_RESERVED_METHODS]),
    agents: byName(agent),
  }).prefault({}),
  mcp: section({
    ...protocolKeys("/mcp", [...MCP_METHODS.keys(), ...MCP_RESERVED_METHODS]),
    servers: byName(server),
  }).prefault({}),
  discovery: discoverySection.optional().describe("Serves agent cards that lead to the gateway, and a catalog."),
  gate: gateSection.optional().describe("A second ext_proc service: task ownership, outcomes and approvals."),
  approvals: approvalsSection.optional().describe("Lets a person approve one exact tool call."),
  store: storeSetting.default("./waybill.db").describe("The gate's store: a SQLite file, a postgres:// URL, or none."),
}).meta({ title: "Waybill config" });

export type Settings = z.output<typeof configSchema>;
export type TargetSettings = z.output<typeof agent> & z.output<typeof server>;

export function configJsonSchema(): object {
  return z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
}
