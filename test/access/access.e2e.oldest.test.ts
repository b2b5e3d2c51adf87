// `access` on a real Envoy with no gate: what is denied, what stays open, and what the log says.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { rpc, toolCall } from "../support/http.js";
import { GATEWAY } from "../support/tokens.js";

const configWith = (auth) => (backend) => ({
  auth,
  gate: false,
  mcp: {
    servers: {
      files: { url: `${backend.url}/files`, tools: { read_file: "read", write_file: "write" }, unlisted: "pass" },
      nobodys: { url: `${backend.url}/nobodys`, tools: { read_file: "read" } },
    },
  },
  a2a: { agents: { weather: { url: `${backend.url}/a2a` } } },
  access: {
    writers: { who: { roles: "writer" }, mcp: { files: "write" } },
    readers: { who: { roles: ["reader", "writer"] }, mcp: { files: "read" }, a2a: { weather: ["GetTask"] } },
  },
});

/** Puts a route with no settings ahead of ours, as a hand-written one would be. */
function patch({ routes }) {
  routes.unshift({ match: { path: "/mcp/files/side-door" }, route: { cluster: "mcp.files" } });
}

const files = (tool, headers = {}) => ({ path: "/mcp/files", body: toolCall(tool), headers });
const READER = { roles: ["reader"] };
const WRITER = { roles: "writer" };

const ALLOWED = [
  [READER, files("read_file"), "readers"],
  [WRITER, files("read_file"), "readers"],
  [WRITER, files("write_file"), "writers"],
  [READER, { path: "/a2a/weather/tasks/1", verb: "GET" }, "readers"],
  [{}, { path: "/a2a/weather/.well-known/agent-card.json", verb: "GET" }, null],
  [{}, { path: "/mcp/nobodys", verb: "OPTIONS" }, null],
  [{}, { path: "/site/form", body: "{}" }, null],
] as const;

/** With the status, where an unknown method makes it another than 403. */
const DENIED = [
  [READER, files("write_file")],
  [READER, files("write_file", { "x-mcp-toolname": "read_file", "x-mcp-method": "none", "x-mcp-access": "read" })],
  [WRITER, files("not_listed")],
  [WRITER, { path: "/mcp/files", body: rpc("none") }, 200],
  [WRITER, { path: "/mcp/nobodys", body: rpc("ping") }],
  [WRITER, { path: "/mcp/files/side-door", body: toolCall("read_file") }],
  [READER, { path: "/a2a/weather", body: rpc("GetAgentCard") }, 200],
  [{}, files("read_file")],
] as const;

describe.each(["enforce", "observe"])("auth.mode: %s", (mode) => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startAccessStack({ config: configWith({ mode }), patch });
  });
  afterAll(() => stack.stop());

  async function outcomeOf(claims, request) {
    const { status, arrived, log } = await stack.callAs(claims, request);
    return { status, ran: arrived !== undefined, rule: log.rule ?? null, wouldRefuse: log.would_refuse ?? null };
  }

  test.each(ALLOWED)("%j may send %j, by the rule %s", async (claims, request, rule) => {
    expect(await outcomeOf(claims, request)).toEqual({ status: 200, ran: true, rule, wouldRefuse: null });
  });

  test.each(DENIED)("no rule lets %j send %j", async (claims, request, status = 403) => {
    expect(await outcomeOf(claims, request)).toEqual(
      mode === "enforce"
        ? { status, ran: false, rule: null, wouldRefuse: null }
        : { status: 200, ran: true, rule: null, wouldRefuse: "access_denied" },
    );
  });

  test("no rule grants a name that is not listed", async () => {
    const claims = { ...WRITER, aud: `${GATEWAY}/mcp/files` };
    expect(await outcomeOf(claims, { path: "/mcp/nope", body: rpc("ping") })).toMatchObject(
      mode === "enforce" ? { status: 403 } : { status: 404, wouldRefuse: "access_denied" },
    );
  });

  test("a call still needs a token", async () => {
    expect((await stack.call(files("read_file"))).status).toBe(401);
  });
});
