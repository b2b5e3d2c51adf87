// One identity at the gateway. It gets a token of its own for each audience, and passes none on.
import { setTimeout } from "node:timers/promises";
import type { AgentCard } from "@a2a-js/sdk";
import { type Client, ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import type { Approval } from "../../../src/approvals/approval.js";
import { bearer, fetchWith, mcpClient } from "../../../test/harness/clients.js";
import type { Issuer } from "../../../test/harness/issuer.js";

const POLL_MS = 200;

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
export type Pager = (approval: Approval) => Promise<unknown>;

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

  /** Asks, pages a person, and waits. Gives the arguments with which the call will pass. */
  async getApproved(tool: string, values: object, claims: object, page: Pager): Promise<object> {
    const asked = await this.ask(tool, values, claims);
    await page(asked);
    // By the API: each call of the tool get_approval would be a row in the audit trail.
    const read = (): Promise<Approval> => this.api("GET", asked.approvalId);
    const { approvalId, status } = await poll(read, ({ status }) => status !== "pending");
    if (status !== "approved") throw new Error(`${tool} was not approved: the request is ${status}`);
    return { ...values, approvalId };
  }

  decide(approvalId: string, decision: "approve" | "deny" | "revoke"): Promise<Approval> {
    return this.api("POST", `${approvalId}/${decision}`);
  }

  private async api(method: string, path: string): Promise<Approval> {
    const headers = await this.headers("/approvals");
    const reply = await fetch(`${this.gateway}/approvals/${path}`, { method, headers });
    if (!reply.ok) throw new Error(`HTTP ${reply.status} ${await reply.text()}`);
    return (await reply.json()) as Approval;
  }
}

/** Gives the tool's structured result, or throws its error. */
export async function callTool<Result>(
  url: string,
  headers: Readonly<Record<string, string>>,
  name: string,
  values: object,
): Promise<Result> {
  const client = await mcpClient(url, headers);
  const result = await client.callTool({ name, arguments: { ...values } }).finally(() => client.close());
  if (result.isError) throw new Error(result.content.map((part) => ("text" in part ? part.text : "")).join(""));
  return result.structuredContent as Result;
}
