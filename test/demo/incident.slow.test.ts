import { expect, test } from "vitest";
import { Program } from "../harness/processes.js";

const incident = (...flags) =>
  new Program(process.execPath, ["--import", "tsx", "deploy/demo/incident/main.ts", ...flags]);

test("the incident runs to its end, and the trail says who asked, proposed, read, approved and changed", async () => {
  const program = incident("--approve");
  expect(await program.exited, program.text).toEqual([0, null]);
  const [story, trail] = program.text.split("$ waybill audit --incident inc_3001\n");
  expect(story).toMatch(/no language model.*calls run_shell.\s+The gateway does not allow you to call the tool/s);
  expect(story).toMatch(/AUTH_REQUIRED: "Rollback dep_847 to rev_41 in production".*confidence: high/s);

  const inOrder = [
    "coding-agent@acme.example called read_deploy_logs",
    "coding-agent@acme.example handed off",
    "ops-agent@acme.example called get_evidence",
    '"ref":"audit://inc_3001/diagnostics/1"',
    "on-call@acme.example approved inspect_node_pool",
    "TASK_STATE_AUTH_REQUIRED",
    "coding-agent@acme.example asked for approval of rollback_deploy",
    'proposedBy: "ops-agent@acme.example"',
    "on-call@acme.example approved rollback_deploy",
    "spent the approval of rollback_deploy",
    '"from":"rev_42","to":"rev_41","status":"ready"',
    "got the stored result of rollback_deploy",
    "TASK_STATE_COMPLETED",
  ];
  expect(trail).toMatch(new RegExp(inOrder.join(".*"), "s"));
  expect(trail.match(/spent the approval of rollback_deploy/g)).toHaveLength(1);
  expect(program.text).not.toMatch(/example-password|example-key|eyJ/);
});

test("with no terminal it does not wait for a person, and names the flag", async () => {
  const program = incident();
  expect(await program.exited).toEqual([2, null]);
  expect(program.text).toContain("make incident ARGS=--approve");
});
