import { rpc } from "./http.js";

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
          quick: { approval: { ...approval, ttl: "1s" } },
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
  const decide = (id, decision, who = APPROVER) => gate.as(who, { path: `/approvals/${id}/${decision}` });
  return {
    ask,
    decide,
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
