// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are placeholders as people write them
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.js";
import { configOf } from "../support/judge.js";

const approvals = (change) => ({
  gate: {},
  approvals: { issuer: "https://id.example", jwks: "https://id.example/jwks", audience: "a", ...change },
});
const tool = (settings) => ({ ...approvals({}), mcp: { servers: { s: { tools: { t: settings } } } } });
const agent = (settings) => ({ a2a: { agents: { a: settings } } });

const FREE_TEXT = {
  store: (store) => ({ store }),
  "store.file": (file) => ({ store: { file } }),
  listen: (text) => ({ listen: `unix:/run/${text}/$SOCKET` }),
  "tls.cert": (cert) => ({ tls: { cert, key: "k" } }),
  "tls.key": (key) => ({ tls: { cert: "c", key } }),
  "tls.clientCa": (clientCa) => ({ tls: { cert: "c", key: "k", clientCa } }),
  "gate.tenantClaim": (tenantClaim) => ({ gate: { tenantClaim } }),
  "approvals.issuer": (issuer) => approvals({ issuer }),
  "approvals.audience": (audience) => approvals({ audience }),
  "approvals.jwks": (jwks) => approvals({ jwks }),
  "approvals.rolesClaim": (rolesClaim) => approvals({ rolesClaim }),
  "approvals.rolesClaim.1": (key) => approvals({ rolesClaim: ["a", key] }),
  "approvals.publicUrl": (publicUrl) => approvals({ publicUrl }),
  "approvals.signingKey.file": (file) => approvals({ signingKey: { file } }),
  "mcp.servers.s.tools.t.approval.role": (role) => tool({ approval: { role } }),
  "mcp.servers.s.tools.t.audit.0": (field) => tool({ audit: [field] }),
  "a2a.agents.a.url": (url) => agent({ url }),
  "a2a.agents.a.discovery.keys": (keys) => agent({ discovery: { keys } }),
};
const PLACEHOLDERS = ["${VALUE}", "${value:-x}", "$VALUE", "$(VALUE)", "{{ .Values.x }}", "%VALUE%", "<value>"];

test.each(Object.entries(FREE_TEXT))("%s takes no placeholder", (key, settingsWith) => {
  for (const text of [...PLACEHOLDERS, "https://h.example/${REALM}", "team-$STAGE"]) {
    const message = `${key}: Waybill does not fill in variables or placeholders; write `;
    expect(() => configOf(settingsWith(text)), text).toThrow(message);
  }
});

test.each([
  "$database_url",
  "DATABASE_URL",
  "NONE",
  "None",
  "none ",
  "off",
  "memory",
  ":memory:",
  "postgres",
  "~/waybill.db",
  "env:DATABASE_URL",
  "sqlite:waybill.db",
  "db:5432/waybill",
  "host=db user=w password=hunter2",
  "Server=db;User Id=w;Password=hunter2",
  "w:hunter2@db/waybill",
  "postgres:/w:hunter2@db",
  "POSTGRES://w:hunter2@db",
  "jdbc:postgresql://db/w?password=hunter2",
  "postgres://w:hunter2@${HOST}/w",
  "postgres://w:${PASSWORD}@db/w",
  "postgres://w:$PGPASSWORD@db/w",
])("store: %j is refused with the right form, and no password", (store) => {
  expect(() => configOf({ store })).toThrow(/^(?!.*hunter2)test.yaml:1: store: .*\{ env: NAME \}.* or none/s);
});

test.each([
  "store: { file: 'postgres://w:hunter2@db' }",
  "store: { env: 'postgres://w:hunter2@db' }",
  "store: { postgres://w:hunter2@db }",
  "store: { password=hunter2 }",
  "tls: { cert: c, key: '-----BEGIN PRIVATE KEY----- hunter2' }",
])("%s is refused, and its secret is not repeated", (text) => {
  expect(() => parseConfig(text, "w.yaml")).toThrow(/^(?!.*hunter2)w.yaml:1: .*write /s);
});

test.each(["gate: { tenantClaim: ${CLAIM} }", "store: {{ .Values.store }}"])("%s is named as a placeholder", (text) => {
  expect(() => parseConfig(`\n${text}`, "w.yaml")).toThrow(/^w.yaml:2: .*does not fill in variables/);
});

test.each([
  ["none", "none"],
  ["waybill.db", "sqlite"],
  ["store", "sqlite"],
  ["./NONE", "sqlite"],
  ["/data/env=prod/my store.db", "sqlite"],
  ["postgres://w:pa$WORD${<x>@db/w?sslmode=require", "postgres"],
  ["postgresql:///w?host=/run/postgresql&password=a$BC", "postgres"],
])("store: %j is %s", (store, kind) => {
  expect(configOf({ store }).store.kind).toBe(kind);
});

test("real names with unusual characters stay valid", () => {
  const config = configOf(tool({ approval: { role: "CORP\\Deploy Admins$" }, audit: ["$ref", "cost$"] }));
  expect(config.mcp.targets.listed.get("s").toolRules.get("t").audit).toEqual(["$ref", "cost$"]);
  const claim = "https://id.example/roles";
  const settings = approvals({ issuer: "urn:id", jwks: "https://h/a%2Fb%2F$keys", rolesClaim: [claim] });
  expect(configOf(settings).approvals.rolesClaim).toEqual([claim]);
});
