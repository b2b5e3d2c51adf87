// What the released stores were written with, and how to load one.
import { readFileSync } from "node:fs";
import Database from "libsql";
import { query } from "../../support/postgres.js";

const ISSUER = "https://issuer.example";
/** The stores keep their real times, so what must still be valid in a test has to last. */
export const CENTURY = "36500d";
const role = "deploy-approver";

export const OWNER = { iss: ISSUER, sub: "coding-agent", tenant: "acme" };
export const STRANGER = { iss: ISSUER, sub: "other-agent", tenant: "globex" };
export const DECIDER = { iss: ISSUER, sub: "on-call", tenant: "acme", roles: [role] };

/** A notice names its receiver by a digest of this, so the address is in a variable. */
export const RECEIVER = { url: { env: "RECEIVER_URL" }, secret: { env: "RECEIVER_KEY" } };

export const inSession = (session) => ({ "mcp-session-id": session, "mcp-protocol-version": "2025-11-25" });

export const settingsFor = (backend, store, { gate = {}, notify = [] } = {}) => ({
  store,
  gate: { tenantClaim: "tenant", expireAfter: CENTURY, ...gate },
  approvals: { issuer: ISSUER, pendingFor: CENTURY, notify },
  a2a: { agents: { weather: { url: `${backend}/a2a` } } },
  mcp: {
    servers: {
      "control-plane": {
        url: `${backend}/mcp`,
        tools: {
          get_deploy: { access: "read", audit: ["deployId", "limits", "note"] },
          restart_deploy: "write",
          rollback_deploy: { approval: { role, ttl: CENTURY } },
          quick: { approval: { role, ttl: "1s" } },
        },
      },
    },
  },
});

export const pathOf = (name) => new URL(name, import.meta.url);
export const textOf = (name) => readFileSync(pathOf(name), "utf8");

/** `folder` is that of a release, with its slash. */
export function loadSqlite(file, folder = "") {
  const database = new Database(file);
  // A dump leaves out the journal mode.
  database.exec(`pragma journal_mode = wal; ${textOf(`${folder}sqlite.sql`)}`);
  database.close();
  return file;
}

export async function loadPostgres(url, folder = "") {
  await query(url, textOf(`${folder}postgres.sql`));
  return url;
}
