// `waybill up` with no gate, so that Envoy alone decides: a base config, teams' files, and a file of keys.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { scratchPath } from "../harness/processes.js";
import { startDns } from "./dns.js";
import { newFolder, replaceFile } from "./files.js";
import { send, toolCall } from "./http.js";
import { metricsOf, startBackend } from "./stack.js";
import { GATEWAY, startSigner } from "./tokens.js";
import { published, startUp } from "./up.js";

/** Each role may write. */
export const rulesFor = (roles: string[], grant: object) =>
  Object.fromEntries(roles.map((role) => [role, { who: { roles: role }, ...grant }]));

/** More kinds of shared limit than Envoy's listener has places for. */
export const NINE_LIMITS = [{ tool: "get" }, { tool: "put" }, {}].flatMap((reach, index) =>
  ["s", "min", "h"].map((unit) => ({ ...reach, rate: `${100_000 + index}/${unit}` })),
);

/** Its DNS server never answers, and it has no authorities for https until `caFile` is written. */
export async function startTeamGateway(firstTeams: Record<string, object> = {}) {
  const [signer, backend, dns] = await Promise.all([startSigner(), startBackend(), startDns()]);
  const [teams, jwks, caFile] = [newFolder(), scratchPath("keys.json"), scratchPath("ca.pem")];
  writeFileSync(jwks, signer.keys);
  const base = (roles: string[], { servers = {}, ...more } = {}) => ({
    publicUrl: GATEWAY,
    auth: { issuer: signer.url, jwks },
    gate: false,
    include: [`${teams}/*.yaml`],
    mcp: {
      servers: { files: { url: backend.url, unlisted: "pass", tools: { get: "read", put: "write" } }, ...servers },
    },
    access: rulesFor(roles, { mcp: { files: "write" } }),
    ...more,
  });
  const teamFile = (team: string) => `${teams}/${team}.yaml`;
  for (const [team, content] of Object.entries(firstTeams)) writeFileSync(teamFile(team), stringify(content));
  const up = await startUp(base(["staff"]), ["--with", dns, "--ca-file", caFile]);
  const backends = new Map<string, string>();
  /** A file with the one server `db`, and any others. */
  async function team(name: string, roles: string[], more = {}, others = {}) {
    backends.set(name, backends.get(name) ?? (await startBackend()).url);
    const db = { url: backends.get(name), tools: { get: "read", put: "write" }, ...more };
    return stringify({ mcp: { servers: { db: { ...db, access: rulesFor(roles, { access: "write" }) }, ...others } } });
  }
  async function call(path: string, role: string, { tool = "put", sub = role, by = signer } = {}) {
    const headers = await by.bearer(path, { iss: signer.url, sub, roles: role });
    return send(up.url, { path, body: toolCall(tool), headers });
  }
  return {
    up,
    signer,
    jwks,
    caFile,
    base,
    team,
    teamFile,
    call,
    status: async (...args: Parameters<typeof call>) => (await call(...args)).status,
    changeTeam: (name: string, text: string) => published(up, () => replaceFile(teamFile(name), text)),
    isBehind: async () => (await metricsOf(up)).waybill_envoy_behind,
    /** No write of the process that publishes succeeds meanwhile. */
    setDiskFull: (isFull: boolean) =>
      void execFileSync("prlimit", ["--pid", String(up.child.pid), `--fsize=${isFull ? 0 : "unlimited"}:`]),
  };
}
