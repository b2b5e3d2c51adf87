// A config with many servers, as text, in the shapes that a large company would keep it.
const TOOLS_EACH = 100;
const SERVERS_PER_TEAM = 4;

const range = (length) => Array.from({ length }, (_, index) => index);
const numbered = (kind, index) => `${kind}-${String(index).padStart(4, "0")}`;
const indented = (lines, spaces) => lines.map((line) => " ".repeat(spaces) + line);
const textOf = (lines) => `${lines.join("\n")}\n`;

export const serverName = (server) => numbered("server", server);
export const teamOf = (server) => numbered("team", Math.floor(server / SERVERS_PER_TEAM));
/** No two servers share a tool's name. An even tool is `read`. */
export const toolName = (server, tool) => `${tool % 2 === 0 ? "get" : "set"}_record_${server}_${tool}`;

function serverLines(server) {
  const tools = range(TOOLS_EACH).map((tool) => `${toolName(server, tool)}: ${tool % 2 === 0 ? "read" : "write"}`);
  const url = `url: http://${serverName(server)}.internal:8080/mcp`;
  return [`${serverName(server)}:`, ...indented([url, "tools:", ...indented(tools, 2)], 2)];
}

function grantOf(server) {
  const firstTen = `tools: [${range(10).map((tool) => toolName(server, tool))}]`;
  return ["access: write", "access: read", firstTen, firstTen][server % SERVERS_PER_TEAM];
}

function teamsOf(servers) {
  const teams = range(servers / SERVERS_PER_TEAM);
  return teams.map((team) => range(SERVERS_PER_TEAM).map((index) => team * SERVERS_PER_TEAM + index));
}

export function generalKeys(issuer) {
  return textOf([
    "publicUrl: https://agents.example",
    `auth: { issuer: "${issuer}", jwks: "${issuer}/jwks" }`,
    "gate: { listen: 127.0.0.1:0 }",
    "store: none",
    "shutdown: { delay: 0s }",
  ]);
}

/** Each team has a rule for its four servers, and auditors may read at every server. */
export function oneFile(servers, issuer) {
  const rule = (name, grants) => [`${name}:`, `  who: { roles: ${name} }`, "  mcp:", ...indented(grants, 4)];
  const teamRule = (own) =>
    rule(
      teamOf(own[0]),
      own.map((server) => `${serverName(server)}: { ${grantOf(server)} }`),
    );
  const everyRead = range(servers).map((server) => `${serverName(server)}: read`);
  const rules = [...rule("auditors", everyRead), ...teamsOf(servers).flatMap(teamRule)];
  const listed = range(servers).flatMap(serverLines);
  return generalKeys(issuer) + textOf(["mcp:", "  servers:", ...indented(listed, 4), "access:", ...indented(rules, 2)]);
}

/** The same servers and grants for `include`, by the name of each team. */
export function teamFiles(servers) {
  const entry = (server) => [
    ...serverLines(server),
    "  access:",
    "    auditors: { who: { roles: auditors }, access: read }",
    `    own: { who: { roles: ${teamOf(server)} }, ${grantOf(server)} }`,
  ];
  const fileOf = (own) => textOf(["mcp:", "  servers:", ...indented(own.flatMap(entry), 4)]);
  return new Map(teamsOf(servers).map((own) => [teamOf(own[0]), fileOf(own)]));
}

/** A `waybill.lock` that has every tool, with a description and two arguments. */
export function lockFile(servers) {
  const definition = (name) => [
    `- name: ${name}`,
    `  description: Works on one record of the kind ${name}, and returns it.`,
    "  inputSchema:",
    "    properties:",
    "      fields:",
    "        type: array",
    "      id:",
    "        type: string",
    "    required:",
    "      - id",
    "    type: object",
  ];
  const locked = (server) => {
    const tools = range(TOOLS_EACH).flatMap((tool) => definition(toolName(server, tool)));
    return textOf([`  ${serverName(server)}:`, "    tools:", ...indented(tools, 6)]);
  };
  return `format: 1\nservers:\n${range(servers).map(locked).join("")}complete: true\n`;
}
