import type { Accounts } from "../../../test/harness/issuer.js";

export const CODING_AGENT = "coding-agent@acme.example";
export const OPS_AGENT = "ops-agent@acme.example";
export const ON_CALL = "on-call@acme.example";

/** `tools` gets a call past Envoy's rules. It still needs an approval, which no agent's roles can give. */
export const ACCOUNTS: Accounts = {
  [CODING_AGENT]: { tenant: "acme", roles: ["user"], tools: ["rollback_deploy"] },
  [OPS_AGENT]: { tenant: "acme", roles: ["user"], tools: ["inspect_node_pool"] },
  [ON_CALL]: { tenant: "acme", roles: ["deploy-approver", "infra-approver"] },
};
