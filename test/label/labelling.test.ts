import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Labelling } from "../../src/label/labelling.js";
import { CODE, LABELLED, REFUSED, STATUS, titled } from "../support/cases.js";
import { rpc, toolCall } from "../support/http.js";
import { configOf, judge } from "../support/judge.js";
import { standardConfig } from "../support/stack.js";

const config = configOf(standardConfig({ url: "http://backend", http2Url: "http://backend:81" }));
const ping = rpc("ping");

test.each(titled(LABELLED))("labels %s", (_, request) => {
  const verdict = judge(request, config);
  expect(verdict.reason).toBeUndefined();
  expect(verdict.labels).toEqual(request.labels);
  expect(verdict.notes).toMatchObject(request.notes ?? {});
});

test.each(titled(REFUSED))("refuses %s", (_, request) => {
  const { reason } = request;
  const { rejection } = judge(request, config);
  expect(rejection).toMatchObject({ reason, httpStatus: STATUS[reason] ?? 400, rpcCode: CODE[reason] ?? -32600 });
});

describe("scope", () => {
  test.each(["/", "/a2ax", "/mcp-docs", "/x/mcp", "/token", "/.well-known/oauth-protected-resource/mcp/open"])(
    "%s is forwarded unread",
    (path) => {
      const verdict = judge({ path, body: "grant_type=x", headers: { "x-mcp-method": "ping" } }, config);
      expect(verdict).toMatchObject({ inScope: false, reason: undefined, stripped: ["x-mcp-method"] });
      expect(verdict.labels).toEqual({});
    },
  );

  test.each(["/A2A/weather", "//a2a/weather", "/x/../mcp", "/%6dcp", "/mcp;x", "/mcp%2Fopen", "/a2a\\weather"])(
    "%s is in scope only to a lenient server, so it is refused",
    (path) => expect(judge({ path, body: ping }, config).reason).toBe("ambiguous_path"),
  );

  test("the OAuth endpoints of a server that is placed by host are out of scope", () => {
    expect(judge({ host: "tools.example", path: "/token", body: "a=b" }, config).inScope).toBe(false);
  });

  test("the longest whole-segment path wins, and a name published elsewhere lends its label to no other path", () => {
    const nested = configOf({ a2a: { agents: { team: { path: "/team" }, lead: { path: "/team/lead" } } } });
    const agentAt = (path) => judge({ path, body: rpc("GetTask") }, nested).labels.a2a_agent;
    expect(["/team/lead/x", "/team/leader", "/a2a/team"].map(agentAt)).toEqual(["lead", "team", "other"]);
  });

  test("one name cannot reach another that its backend serves further down", () => {
    const shared = configOf({ a2a: { agents: { all: { url: "http://b" }, admin: { url: "http://b/admin" } } } });
    expect(judge({ path: "/a2a/all/Admin", body: rpc("GetTask") }, shared).reason).toBe("ambiguous_path");
  });

  test("a protocol that is switched off is still stripped", () => {
    const verdict = judge(
      { path: "/mcp", body: "{", headers: { x_mcp_method: "a" } },
      configOf({ mcp: { enabled: false } }),
    );
    expect(verdict).toMatchObject({ inScope: false, reason: undefined, stripped: ["x_mcp_method"] });
  });
});

describe("names", () => {
  test("with no config, well-formed names stand", () => {
    expect(judge({ path: "/mcp", body: toolCall("a") }).labels).toMatchObject({
      mcp_servername: "default",
      mcp_toolname: "a",
    });
    expect(judge({ path: "/a2a/any", body: ping }).labels.a2a_agent).toBe("any");
    expect(judge({ path: "/a2a/a,b", body: ping }).labels.a2a_agent).toBe("other");
  });

  test("an invented server does not open the set of tools", () => {
    expect(judge({ path: "/mcp/invented", body: toolCall("a") }, config).labels.mcp_toolname).toBe("other");
  });

  test.each([
    ["refuse", "other", "unlisted"],
    ["pass", "b", undefined],
  ])("unlisted: %s", (unlisted, name, reason) => {
    const verdict = judge({ path: "/a2a/b", body: ping }, configOf({ a2a: { unlisted, agents: { a: {} } } }));
    expect([verdict.labels.a2a_agent, verdict.reason]).toEqual([name, reason]);
  });
});

describe("the headers alone", () => {
  const head = (headers, buffered = true) =>
    new Labelling(config, {
      headers: new Map(Object.entries({ ":method": "POST", ":authority": "g", ":path": "/mcp/open", ...headers })),
      continues: true,
      buffered,
    });

  test("give labels that deny until the body is read", () => {
    expect(head({}).verdict.labels).toMatchObject({ mcp_servername: "open", mcp_method: "other", mcp_access: "write" });
  });

  test("are judged by path, encoding, body mode and size, in that order", () => {
    const size = { "content-length": "99999999" };
    const encoding = { ...size, "content-encoding": "gzip" };
    const heads = [head({ ...encoding, ":path": "/MCP" }, false), head(encoding, false), head(size, false), head(size)];
    const reasons = heads.map(({ verdict }) => verdict.rejection.reason);
    expect(reasons).toEqual(["ambiguous_path", "unsupported_encoding", "misconfigured", "too_large"]);
  });
});

describe("error bodies", () => {
  const errorOf = (request) => judge(request, config).rejection.body;
  const info = [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "batch", domain: "waybill" }];
  const message = expect.stringContaining("its own POST");

  test.each([
    [
      "/a2a/weather",
      { "a2a-version": "1.0" },
      { jsonrpc: "2.0", id: null, error: { code: -32600, message, data: info } },
    ],
    ["/a2a/weather", {}, { jsonrpc: "2.0", id: null, error: { code: -32600, message, data: { reason: "batch" } } }],
    [
      "/a2a/weather/message:send",
      { "a2a-version": "1.0" },
      { error: { code: 400, status: "INVALID_ARGUMENT", message, details: info } },
    ],
    ["/a2a/weather/v1/message:send", {}, { code: -32600, message, data: { reason: "batch" } }],
    [
      "/mcp/open",
      { "mcp-protocol-version": "2026-07-28" },
      { jsonrpc: "2.0", error: { code: -32600, message, data: { reason: "batch" } } },
    ],
  ])("%s %j has its binding's shape", (path, headers, shape) => {
    expect(JSON.parse(errorOf({ path, headers, body: "[]" }))).toEqual(shape);
  });

  test.each(["9007199254740993", "1.50e+3", String.raw`"\u00e9\""`, `"${"x".repeat(254)}"`])("echo the id %s", (id) => {
    expect(errorOf({ path: "/mcp/open", body: `{"id":${id}}` })).toContain(`"id":${id},`);
  });

  test.each([`"${"x".repeat(255)}"`, "{}", '1,"id":2'])("do not echo the id %s", (id) => {
    expect(JSON.parse(errorOf({ path: "/mcp/open", body: `{"id":${id}}` })).id).toBeNull();
  });
});

describe("mode: observe", () => {
  const observed = configOf({ mcp: { servers: { old: { mode: "observe", tools: { look: "read" } } } } });

  test("forwards what would be refused, as other and write", () => {
    const verdict = judge({ path: "/mcp/old", body: toolCall("look"), headers: { "mcp-name": "x" } }, observed);
    expect(verdict).toMatchObject({ reason: undefined, notes: { would_refuse: "header_mismatch" } });
    expect(verdict.labels).toMatchObject({ mcp_method: "other", mcp_access: "write" });
  });

  test("keeps vendors' headers, but never a label", () => {
    const headers = { "x-mcp-readonly": "1", "x-mcp-access": "read", x_a2a_agent: "a" };
    const verdict = judge({ path: "/mcp/old", body: ping, headers }, observed);
    expect(verdict).toMatchObject({ spared: ["x-mcp-readonly"], stripped: ["x-mcp-access", "x_a2a_agent"] });
  });

  test("still refuses an ambiguous path", () => {
    expect(judge({ path: "/mcp/old/../new", body: ping }, observed).reason).toBe("ambiguous_path");
  });
});

test("whatever the request, each label is fit for a header and a refusal is valid JSON", () => {
  const piece = fc.constantFrom("/", "/a2a", "/mcp", "/tasks", "/x", ":cancel", "%", "%2F", "..", ";", "?", "é", "\0");
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("tools/call", "prompts/get", "GetTask"));
  const body = fc.oneof(
    fc.json(),
    fc.tuple(text, text, fc.jsonValue()).map(([method, name, id]) => rpc(method, { name }, id)),
  );
  const request = fc.record({ path: fc.array(piece).map((pieces) => `/mcp${pieces.join("")}`), body });
  const property = fc.property(request, fc.boolean(), (each, isA2a) => {
    const { labels, rejection } = judge({ ...each, path: isA2a ? each.path.replace("mcp", "a2a") : each.path });
    for (const value of Object.values(labels)) expect(value).toMatch(/^[\w./-]{1,128}$/);
    if (rejection) expect(JSON.stringify(JSON.parse(rejection.body))).toContain(rejection.reason);
  });
  fc.assert(property, { numRuns: 3000 });
});
