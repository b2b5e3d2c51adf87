// One identity at the gateway. It gets a token of its own for each audience, and passes none on.

import { setTimeout } from "node:timers/promises";
import type { AgentCard } from "@a2a-js/sdk";
import { type Client, ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import type { CallToolRequest, CallToolResult } from "@modelcontextprotocol/client";
import type { RequesterClaims } from "../../../src/approvals/approval.js";
import type { Approval } from "../../../src/approvals/view.js";
import { bearer, fetchWith, mcpClient } from "../../../test/harness/clients.js";
import type { Issuer } from "../../../test/harness/issuer.js";

const POLL_MS = 500;

interface Catalog {
  readonly linkset: readonly [{ readonly item: readonly { href: string; title: string }[] }];
}

async function readJson<Body>(url: string): Promise<Body> {
  const reply = await fetch(url, { headers: { "a2a-version": "1.0" } });
  return (await reply.json()) as Body;
}

/** Has no deadline: a person may take a while, and a request for approval expires by itself. */
export async function poll<Value>(read: () => Promise<Value>, isDone: (value: Value) => boolean): Promise<Value> {
  for (; ; await setTimeout(POLL_MS)) {
    const value = await read();
    if (isDone(value)) return value;
  }
}

/** Tells a person that an approval waits. */
export type Pager = (
  request: Pick<Approval, "approvalId" | "url" | "requester" | "tool" | "arguments" | "reason">,
) => Promise<unknown>;

const APPROVAL_META = "waybill/approval";

/** What the gate says of the call's approval, if it answered in the tool's place. */
function approvalIn({ _meta }: CallToolResult): Pick<Approval, "approvalId" | "url" | "status"> | undefined {
  return _meta?.[APPROVAL_META] as Approval | undefined;
}

export class Actor {
  constructor(
    readonly subject: string,
    private readonly issuer: Issuer,
    private readonly gateway: string,
    private readonly incidentId?: string,
  ) {}

  /** The same identity, whose calls name the incident. */
  on(incidentId: string): Actor {
    return new Actor(this.subject, this.issuer, this.gateway, incidentId);
  }

  /** With a token whose audience is the address of `path`. */
  async headers(path: string): Promise<Record<string, string>> {
    const token = await this.issuer.token(this.subject, this.gateway + path);
    return {
      ...bearer(token),
      ...(this.incidentId && { baggage: `incident.id=${encodeURIComponent(this.incidentId)}` }),
    };
  }

  async call<Result>(tool: string, values: object, server = "control-plane"): Promise<Result> {
    const path = `/mcp/${server}`;
    return callTool(this.gateway + path, await this.headers(path), tool, values);
  }

  /** Finds an agent in the gateway's catalog, by a skill on its card. */
  async findAgent(skill: string): Promise<Client> {
    const { linkset } = await readJson<Catalog>(`${this.gateway}/.well-known/api-catalog`);
    for (const { href, title } of linkset[0].item) {
      const card = await readJson<AgentCard>(href);
      if (!card.skills.some(({ id }) => id === skill)) continue;
      const fetchImpl: typeof fetch = async (...request) => fetchWith(await this.headers(`/a2a/${title}`))(...request);
      return new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl })] }).createFromAgentCard(card);
    }
    throw new Error(`no agent in the catalog has the skill ${skill}`);
  }

  ask(tool: string, values: object, claims: object): Promise<Approval> {
    return this.call("request_approval", { server: "control-plane", tool, arguments: values, ...claims }, "approvals");
  }

  /** The call itself asks. This pages a person, and repeats the call until they have decided. */
  async callWithApproval<Result>(
    tool: string,
    values: object,
    { reason, ...claims }: RequesterClaims,
    page: Pager,
  ): Promise<Result> {
    const path = "/mcp/control-plane";
    const params = { name: tool, arguments: { ...values, approvalReason: reason }, _meta: { [APPROVAL_META]: claims } };
    const attempt = async (): Promise<CallToolResult> => send(this.gateway + path, await this.headers(path), params);
    const first = await attempt();
    const asked = approvalIn(first);
    if (asked?.status !== "pending") return resultOf(first);
    await page({ ...asked, requester: this.subject, tool, arguments: { ...values }, reason });
    return resultOf(await poll(attempt, (result) => approvalIn(result)?.status !== "pending"));
  }

  async decide(approvalId: string, decision: "approve" | "deny" | "revoke"): Promise<Approval> {
    const headers = await this.headers("/approvals");
    const reply = await fetch(`${this.gateway}/approvals/${approvalId}/${decision}`, { method: "POST", headers });
    if (!reply.ok) throw new Error(`HTTP ${reply.status} ${await reply.text()}`);
    return (await reply.json()) as Approval;
  }
}

type Headers = Readonly<Record<string, string>>;

async function send(url: string, headers: Headers, params: CallToolRequest["params"]): Promise<CallToolResult> {
  const client = await mcpClient(url, headers);
  return client.callTool(params).finally(() => client.close());
}

/** Gives the tool's structured result, or throws its error. */
function resultOf<Result>({ isError, content, structuredContent }: CallToolResult): Result {
  if (isError) throw new Error(content.map((part) => ("text" in part ? part.text : "")).join(""));
  return structuredContent as Result;
}

export async function callTool<Result>(url: string, headers: Headers, name: string, values: object): Promise<Result> {
  return resultOf(await send(url, headers, { name, arguments: { ...values } }));
}
