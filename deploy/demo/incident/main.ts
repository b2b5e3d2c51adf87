// `make incident`: the story, and then its audit trail.
import { execFileSync } from "node:child_process";
import { Command } from "commander";
import { exitOnSignal, WAYBILL } from "../../../test/harness/processes.js";
import { CODING_AGENT, ON_CALL } from "./accounts.js";
import type { Pager } from "./actor.js";
import { FAILED, INCIDENT, type Narrator, resolveIncident } from "./coding-agent.js";
import { startIncident } from "./stack.js";

const { approve } = new Command("make incident")
  .usage("[ARGS=--approve]")
  .option("--approve", "approve by the API, and wait for nobody")
  .parse()
  .opts();

if (!approve && !process.stdin.isTTY) {
  console.error(
    "This waits for a person, and there is no terminal. To approve by the API: make incident ARGS=--approve",
  );
  process.exit(2);
}

let steps = 0;
const tell: Narrator = (step, ...details) => console.log([`\n${++steps}. ${step}`, ...details].join("\n     "));

const invitation = (url: string): string[] => [
  `>>> Open ${url}`,
  `>>> Sign in as ${ON_CALL}, with the password ${issuer.secret}`,
  ">>> Waiting for you to approve or deny. Ctrl-C stops everything.",
];

const page: Pager = async ({ approvalId, requester, tool, arguments: values, reason, url }) => {
  tell(
    `${requester} may not call ${tool} alone, so its call asks a person.`,
    `arguments: ${JSON.stringify(values)}`,
    `reason: ${reason}`,
    ...(approve ? [`${ON_CALL} approves, by the API (--approve).`] : invitation(url)),
  );
  if (approve) await actor(ON_CALL).decide(approvalId, "approve");
};

exitOnSignal();
const { envoy, issuer, actor, configFile } = await startIncident(page);
console.log(`Envoy (${envoy.url}), Waybill, the issuer and the SDKs are real. The agents are scripts: no language model.

02:13. Deploy ${FAILED.deployId} in workspace ${FAILED.workspaceId} fails readiness. This is incident ${INCIDENT}.`);

const exitCode = await resolveIncident(actor(CODING_AGENT).on(INCIDENT), page, tell).then(
  () => 0,
  ({ message }) => {
    tell("The story stops here.", message);
    return 1;
  },
);

console.log(`\n$ waybill audit --incident ${INCIDENT}`);
execFileSync(process.execPath, [WAYBILL, "audit", "--incident", INCIDENT, "--config", configFile], {
  stdio: "inherit",
});
process.exit(exitCode);
