import type { Accounts } from "../../../test/harness/issuer.js";

export const CODING_AGENT = "coding-agent@acme.example";
export const OPS_AGENT = "ops-agent@acme.example";
export const ON_CALL = "on-call@acme.example";

/** waybill.yaml says what each role may call. No agent has a role that can approve. */
export const ACCOUNTS: Accounts = {
  [CODING_AGENT]: { tenant: "acme", roles: ["user", "deployer"] },
  [OPS_AGENT]: { tenant: "acme", roles: ["user", "inspector"] },
  [ON_CALL]: { tenant: "acme", roles: ["deploy-approver", "infra-approver"] },
};
