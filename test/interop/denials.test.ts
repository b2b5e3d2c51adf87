// What each client shows its caller on a refusal and on a denial. The tables in docs/reference/clients.md must say the same.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ROOT, scratchFile } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import {
  A2A_CLIENTS,
  cardsFor,
  erasOf,
  INTERFACES,
  MCP_CLIENTS,
  runClient,
  startGateway,
  startServers,
} from "./programs.js";

const DOCS = readFileSync(join(ROOT, "docs/reference/clients.md"), "utf8").replace(/ +/g, " ").split(/\r?\n/);
const GATEWAY_MESSAGE = /over the gateway's limit|does not list|The gateway denied this call|RBAC: access denied/;

const RBAC = `
http_filters:
  - name: rbac
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
      rules:
        action: DENY
        policies:
          writes:
            principals: [{ any: true }]
            permissions:
              - header: { name: x-a2a-method, string_match: { exact: SendMessage } }
              - header: { name: x-mcp-toolname, string_match: { exact: restart_deploy } }
`;

/** In the order of each table's columns. */
let a2aGateways = [];
let mcpGateways = [];

beforeAll(async () => {
  const servers = await startServers("Go");
  const rbac = scratchFile("rbac.yaml", RBAC);
  const server = { tools: ["get_deploy", "watch_deploy"], unlisted: "refuse" };
  const plain = [recipe("denials")];
  const as200 = [recipe("denials-200"), ...plain];
  const denying = await startGateway(servers, { recipes: [rbac, ...plain] });
  a2aGateways = [await startGateway(servers, { top: { maxBodyBytes: 1 }, recipes: plain }), denying];
  mcpGateways = [
    await startGateway(servers, { server, recipes: plain }),
    denying,
    await startGateway(servers, { server, recipes: as200 }),
    await startGateway(servers, { recipes: [rbac, ...as200] }),
  ];
});

/** `error` is the error's type, a colon and its text. */
function described(error: string) {
  const [, type] = /^(\w+): /.exec(error);
  if (!GATEWAY_MESSAGE.test(error)) return /\b4[01]3\b/.test(error) ? `\`${type}\`, status only` : error;
  return `\`${type}\`, ${error.includes('"message":') ? "raw body" : "message"}`;
}

function expectRows(client: string, rows: string[][]) {
  const lines = rows.map((cells) => `| ${[client, ...cells].join(" | ")} |`);
  expect(
    lines.filter((line) => !DOCS.includes(line)),
    "rows that docs/reference/clients.md lacks",
  ).toEqual([]);
}

test.each(Object.keys(A2A_CLIENTS))("the %s A2A client", async (client) => {
  const saw = await runClient(A2A_CLIENTS[client], (await Promise.all(a2aGateways.map(cardsFor))).flat());
  const rows = INTERFACES.map(({ binding, version }, row) => [
    `${binding} ${version}`,
    ...a2aGateways.map((_, column) => described(saw[column * INTERFACES.length + row].error)),
  ]);
  expectRows(client, rows);
});

test.each(Object.keys(MCP_CLIENTS))("the %s MCP client", async (client) => {
  const eras = erasOf(client).filter(({ era }) => era !== "HTTP+SSE");
  const urls = eras.flatMap(({ path }) => mcpGateways.map(({ mcp }) => mcp + path));
  const saw = await runClient(MCP_CLIENTS[client], urls);
  const cells = saw.map(
    ({ restart, error, get }) => described(restart ?? error) + (get === "running" ? "" : ", **session lost**"),
  );
  expectRows(
    client,
    eras.map(({ era }) => [era, ...cells.splice(0, mcpGateways.length)]),
  );
});
