import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { Program } from "../harness/processes.js";

const demo = (...flags) => new Program(process.execPath, ["--import", "tsx", "deploy/demo/main.ts", ...flags]);

test("the demo shows each call beside its log line, and exits 0", async () => {
  const program = demo();
  expect(await program.exited, program.text).toEqual([0, null]);
  expect(program.text).toMatch(
    /got {2}Sunny in Lisbon.\n {2}log .*"a2a_method":"SendMessage","user_id":"planner-agent/,
  );
  expect(program.text.match(/(?<="response_code":)\d+/g).join(" ")).toBe("200 200 200 200 401 403 200 429 403 200 400");
  expect(program.text).toMatch(/Taken by 1 of 1 gate.*stream has ended.*has blocked this call.*lifted the block on/s);
});

test("the curl lines of the demo that stays up work", async () => {
  const program = demo("--stay");
  try {
    const [script] = await program.wait("the curl lines", () => /^WEATHER=.*'\[\]'$/ms.exec(program.text) ?? undefined);
    expect(execSync(script, { encoding: "utf8", stdio: "pipe" })).toMatch(
      /Sunny in Oslo.*is running.*-31403.*"batch"/s,
    );
    await program.line({ reason: "batch" });
  } finally {
    await program.stop("SIGTERM");
  }
});
