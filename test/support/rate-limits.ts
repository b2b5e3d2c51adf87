import { expect } from "vitest";
import { rpc, toolCall } from "./http.js";

/** What both rate-limit recipes must do, once edited to allow the agent 40 calls and each caller 3. */
export async function expectLimits(stack, signer) {
  const call = async (sub, path, body) => stack.call({ path, body, headers: await signer.bearer(path, { sub }) });
  const statuses = async (subjects, path, body) => {
    const seen = [];
    for (const sub of subjects) seen.push((await call(sub, path, body)).status);
    return seen;
  };
  const weather = (subjects) => statuses(subjects, "/a2a/weather", rpc("GetTask"));
  const strangers = (count, prefix) => Array.from({ length: count }, (_, index) => prefix + index);

  // By caller, however many others come between, and with no subject too.
  expect(await weather(["a", "a", "a", "a"])).toEqual([200, 200, 200, 429]);
  expect(new Set(await weather(strangers(25, "b")))).toEqual(new Set([200]));
  expect(await weather(["a", undefined, undefined, undefined, undefined])).toEqual([429, 200, 200, 200, 429]);
  // By agent. 31 calls have run, and those that a caller's own limit refused do not count.
  expect(await weather(strangers(10, "c"))).toEqual([...Array(9).fill(200), 429]);
  // By tool.
  expect(await statuses(["a", "b", "c"], "/mcp/control-plane", toolCall("restart_deploy"))).toEqual([200, 200, 429]);
  expect(await statuses(["d", "d", "d", "d"], "/mcp/control-plane", toolCall("get_deploy"))).toEqual([
    200, 200, 200, 429,
  ]);
  expect((await stack.call({ path: "/site", verb: "GET" })).status).toBe(200);

  const { log, body } = await call("e", "/mcp/control-plane", toolCall("restart_deploy"));
  expect(log).toMatchObject({ response_code: 429, mcp_toolname: "restart_deploy", user_id: "e" });
  expect(log.response_code_details).toContain("rate_limited");
  expect(JSON.parse(body)).toMatchObject({ id: 1, error: { code: -31429 } });
}
