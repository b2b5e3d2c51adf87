import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.js";
import { lostProtections } from "../../src/runtime/reload/protections.js";

const BLOCKS = [
  "keepHeaders:\n  - x-mcp-readonly\n",
  "gate:\n  meshTls: false\n  tenantClaim: org_id\n  expireAfter: 90d\n",
  `approvals:
  issuer: https://id.example/realm
  jwks: https://id.example/keys
  audience: waybill-approvals
  rolesClaim: realm.roles
  pendingFor: 10m
  maxPending: 5
  publicUrl: https://approve.example.com
  signingKey:
    env: PERMIT_KEY
`,
  "discovery:\n  publicUrl: https://agents.example.com\n  signingKey:\n    file: cards.pem\n",
  `a2a:
  agents:
    all:
      url: http://b:8080
      clientContexts: false
      discovery:
        catalog: false
        keys: all.json
    admin:
      url: http://b:8080/admin
      card: http://b:8080/admin/card
      discovery:
        enabled: false
  unlisted: refuse
`,
  `mcp:
  servers:
    cp:
      tools:
        get: read
        restart: write
        rollback:
          audit:
            - deployId
          approval:
            role: deploy-approver
            ttl: 2m
      prompts: []
      unlisted: refuse
      path: /mcp/control
`,
];
const RICH = BLOCKS.join("");
const load = (text) => parseConfig(text, "w.yaml");
const lostKeys = (before, after) => lostProtections(load(before), load(after)).map((loss) => loss.split(": ")[0]);

// Every line of the last block is a protection, so a cut is harmless only if it changes nothing.
test.each(BLOCKS)("no cut at any byte passes as harmless: %j", (last) => {
  const text = BLOCKS.filter((block) => block !== last).join("") + last;
  const whole = load(text);
  let judged = 0;
  for (let length = 0; length < text.length; length++) {
    const cut = text.slice(0, length);
    const config = validOrNothing(cut);
    // A reload keeps or refuses a part that is switched off, before it looks for losses.
    if (!config?.gate || !config.approvals || !config.discovery) continue;
    judged++;
    if (lostProtections(whole, config).length === 0)
      expect(JSON.stringify(config, spelt), cut).toBe(JSON.stringify(whole, spelt));
  }
  expect(judged).toBeGreaterThan(1);
});

const spelt = (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value);

function validOrNothing(text) {
  try {
    return load(text);
  } catch {
    return undefined;
  }
}

test.each([
  ["  - x-mcp-readonly", "  - x-mcp-readonly\n  - x-mcp-admin", ["keepHeaders"]],
  ["org_id", "org", ["gate.tenantClaim"]],
  ["example/realm", "example/other", ["approvals.issuer"]],
  ["example/keys", "example/other", ["approvals.jwks"]],
  ["waybill-approvals", "waybill", ["approvals.audience"]],
  ["a2a:\n", "a2a:\n  enabled: false\n", ["a2a.enabled"]],
  ["mcp:\n", "mcp:\n  unlisted: pass\n", ["mcp.unlisted"]],
  ["    all:\n", "    all:\n      ownership: observe\n", ["a2a.agents.all.ownership"]],
  ["    all:\n", "    all:\n      mode: observe\n", ["a2a.agents.all.mode"]],
  ["restart: write", "restart: read", ["mcp.servers.cp.tools.restart.access"]],
  ["deploy-approver", "deploy", ["mcp.servers.cp.tools.rollback.approval.role"]],
  ["ttl: 2m", "ttl: 3m", ["mcp.servers.cp.tools.rollback.approval.ttl"]],
  ["- deployId", "- deploy", ["mcp.servers.cp.tools.rollback.audit"]],
  ["/mcp/control", "/mcp", ["mcp.servers.cp.path", "the unlisted names of mcp"]],
  ["/mcp/control", "/tools/cp", ["mcp.servers.cp"]],
])("changing %j to %j loses %j", (from, to, keys) => {
  expect(lostKeys(RICH, RICH.replace(from, to))).toEqual(keys);
});

test.each([
  ["gate: { audit: true }", "gate: {}", ["gate.audit"]],
  ["mcp: { servers: { a: {} } }", "onDrift: warn\nmcp: { servers: { a: {} } }", ["mcp.servers.a.onDrift"]],
  [
    "mcp: { servers: { a: {}, b: { unlisted: refuse } } }",
    "mcp: { servers: { a: {} } }",
    ["mcp.servers.b.tools", "mcp.servers.b.prompts"],
  ],
  ["mcp: { servers: { a: { path: /x } } }", "mcp: { servers: { b: { path: /x } } }", ["mcp.servers.a"]],
  ["a2a: { agents: { a: {}, b: {} } }", "a2a: { agents: { a: {} } }", []],
  ["mcp: { servers: { a: { path: /x } } }", "mcp: { servers: { a: { path: /y } } }", []],
  ["a2a: { agents: { a: { mode: observe } } }", "a2a: { agents: { a: {} } }", []],
  ["a2a: { agents: { a: {} } }", "a2a: { agents: { a: {}, b: { mode: observe } } }", []],
  ["{}", "keepHeaders: []\nmcp: { servers: { a: { tools: [t] } } }", []],
])("from %j to %j loses %j", (before, after, keys) => {
  expect(lostKeys(before, after)).toEqual(keys);
});

test.each([
  ["ttl: 2m", "ttl: 1m"],
  ["get: read", "get: write\n        list: read"],
  ["        restart: write\n", ""],
  ["cards.pem", "cards-2.pem"],
  ["- deployId", "- deployId\n            - revision"],
  ["  servers:\n", "  servers:\n    files: {}\n"],
])("changing %j to %j is harmless", (from, to) => {
  expect(RICH).toContain(from);
  expect(lostKeys(RICH, RICH.replace(from, to))).toEqual([]);
});
