// With the gate, a caller's list is exactly what it can call. Both sides are measured: the decision is not asked.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { serve } from "../harness/processes.js";
import { addressesOf, generateClaims } from "../support/access-calls.js";
import { FOLDERS, generateConfig, PROMPTS, TOOLS } from "../support/access-configs.js";
import { startAccessStack, withAuth } from "../support/access-stack.js";
import { diceFor } from "../support/dice.js";
import { rpc, send } from "../support/http.js";

const CONFIGS = [0, 1, 2, 3];
const CALLERS_PER_CONFIG = 25;
const PAGE_SIZE = 4;
const RAN = "the backend ran it";

const KINDS = [
  { list: "tools", use: "tools/call", offered: TOOLS },
  { list: "prompts", use: "prompts/get", offered: PROMPTS },
  { list: "resources", use: "resources/read", offered: ["notes"] },
];

function resultFor({ method, params }) {
  const kind = KINDS.find(({ list }) => method === `${list}/list`);
  if (!kind) return { content: [{ type: "text", text: RAN }] };
  const end = Number(params.cursor ?? 0) + PAGE_SIZE;
  const page = kind.offered.slice(end - PAGE_SIZE, end).map((name) => ({ name }));
  return { [kind.list]: page, nextCursor: end < kind.offered.length ? String(end) : undefined };
}

let replies = 0;
/** Offers everything to everyone, by turns as JSON and as an event stream. */
const server = createServer(async (request, response) => {
  const message = await json(request);
  const reply = JSON.stringify({ jsonrpc: "2.0", id: message.id, result: resultFor(message) });
  const isStream = replies++ % 2 === 0;
  response.writeHead(200, { "content-type": isStream ? "text/event-stream" : "application/json" });
  response.end(isStream ? `event: message\ndata: ${reply}\n\n` : reply);
});
let serverUrl: string;

beforeAll(async () => {
  serverUrl = await serve(server);
});
afterAll(() => server.close());

async function shownBy(ask, list, cursor?) {
  const { status, headers, body } = await ask(`${list}/list`, { cursor });
  if (status !== 200) return [];
  expect(headers["cache-control"]).toContain("private, no-store");
  const { result } = JSON.parse(body.slice(body.indexOf("{")));
  const rest = result.nextCursor ? await shownBy(ask, list, result.nextCursor) : [];
  return [...result[list].map(({ name }) => name), ...rest];
}

/** With any arguments at all: one of the folders meets each condition. */
async function canUse(ask, method, name) {
  const paths = method === "tools/call" ? FOLDERS.map((folder) => `${folder}/notes`) : ["/"];
  const tries = await Promise.all(paths.map((path) => ask(method, { name, uri: name, arguments: { path } })));
  return tries.some(({ body }) => body.includes(RAN));
}

test.each(CONFIGS)("each caller is shown what it can call under config %i", async (index) => {
  const dice = diceFor(`lists ${index}`);
  const generated = generateConfig(dice, serverUrl, { gate: true });
  const stack = await startAccessStack({ config: () => generated });
  onTestFinished(stack.stop);
  const settings = withAuth(generated, stack.signer);

  let partialLists = 0;
  for (let caller = 0; caller < CALLERS_PER_CONFIG; caller++) {
    const rule = dice.pick(Object.values(settings.access));
    const name = dice.pick(Object.keys(rule.mcp));
    const address = dice.pick(addressesOf(settings, "mcp", name));
    const rules = [rule, ...dice.some(Object.values(settings.access), 0, 2)];
    const claims = { ...generateClaims(dice, settings, rules), aud: settings.auth.audience ?? address };
    const headers = { authorization: `Bearer ${await stack.signer.token(claims)}` };
    const { host, pathname } = new URL(address);
    const ask = (method, params) => send(stack.envoy.url, { host, path: pathname, headers, body: rpc(method, params) });

    for (const { list, use, offered } of KINDS) {
      const usable = await Promise.all(offered.map((each) => canUse(ask, use, each)));
      const callable = offered.filter((_, at) => usable[at]);
      expect(await shownBy(ask, list), `${list} of ${name} for ${JSON.stringify(claims)}`).toEqual(callable);
      if (callable.length > 0 && callable.length < offered.length) partialLists++;
    }
  }
  // Empty lists would agree too.
  expect(partialLists).toBeGreaterThan(CALLERS_PER_CONFIG / 3);
});
