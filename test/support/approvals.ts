import { rpc } from "./http.js";
import { querySqlite } from "./sqlite.js";

export const AGENT = { sub: "coding-agent", tenant: "acme" };
export const APPROVER = { sub: "on-call", tenant: "acme", roles: ["deploy-approver"] };
export const ARGUMENTS = { deployId: "dep_847", revision: "rev_41" };
export const ASKING = {
  server: "control-plane",
  tool: "rollback_deploy",
  arguments: ARGUMENTS,
  reason: "It fails readiness.",
};

const approval = { role: "deploy-approver", ttl: "10m" };

/** For `startGate`. */
export const approvalSettings = (url, more = {}) => ({
  gate: { tenantClaim: "tenant" },
  approvals: { publicUrl: "https://agents.example", ...more },
  mcp: {
    servers: {
      "control-plane": {
        url: `${url}/mcp`,
        tools: {
          get_deploy: { access: "read", audit: ["deployId", "evidenceIds"] },
          restart_deploy: "write",
          rollback_deploy: { approval },
          delete_deploy: { approval, forwardId: true },
          quick: { approval: { ...approval, ttl: "1m" } },
        },
      },
      staging: { url: `${url}/staging`, tools: { rollback_deploy: { approval } } },
    },
  },
});

/** The steps of an approval, through Envoy. */
export function steps(gate) {
  const ask = (change = {}, who = AGENT) =>
    gate.as(who, { path: "/approvals", body: JSON.stringify({ ...ASKING, ...change }) });
  const decide = (id, decision, who = APPROVER, reason?) =>
    gate.as(who, { path: `/approvals/${id}/${decision}`, body: reason && JSON.stringify({ reason }) });
  return {
    ask,
    decide,
    get: async (id, who = APPROVER) => (await gate.as(who, { verb: "GET", path: `/approvals/${id}` })).json,
    async approved(change = {}) {
      const { approvalId } = (await ask(change)).json;
      await decide(approvalId, "approve");
      return approvalId;
    },
    redeem: (
      approvalId,
      {
        who = AGENT,
        server = "control-plane",
        name = "rollback_deploy",
        values = ARGUMENTS,
        id = 1,
        params = {},
        headers = {},
      } = {},
    ) =>
      gate.as(who, {
        path: `/mcp/${server}`,
        headers,
        body: rpc("tools/call", { name, arguments: { ...values, approvalId }, ...params }, id),
      }),
  };
}

const TIMES = ["created_at", "expires_at", "decided_at", "revoked_at", "spent_at", "running_until", "ended_at"];

/** Makes an approval in a SQLite store older, in place of a wait. */
export function backdate(store, approvalId, seconds) {
  const earlier = TIMES.map((column) => `${column} = ${column} - ${seconds * 1000}`);
  querySqlite(store, `update approvals set ${earlier.join()} where id = '${approvalId}'`);
}

/** Of the gate's answer to a call that asks. */
export const approvalIn = ({ json }) => json.result._meta["waybill/approval"];
export const textIn = ({ json }) => json.result.content.map(({ text }) => text).join("\n");

/** For a puppet's `answer`. A `body` that is no text is a JSON-RPC reply to the call, unless it has another `id`. */
export const answering =
  (body, status = 200) =>
  (request, response) => {
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json" });
    response.end(isText ? body : JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(request.body || "{}").id, ...body }));
  };
export const DONE = answering({ result: { content: [{ type: "text", text: "Done." }] } });
