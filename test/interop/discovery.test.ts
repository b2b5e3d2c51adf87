// The official clients, given only the gateway's address. The current TypeScript client is in ../discovery/discovery.e2e.oldest.test.ts.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { BASICS, CARD, cardAt, sends, startCardServer } from "../support/cards.js";
import { startDiscoveryStack } from "../support/discovery-stack.js";
import type { Stack } from "../support/stack.js";
import { python, runClient, typescript } from "./programs.js";

const TOKEN_URL = "https://id.example/token";
const flows = { clientCredentials: { tokenUrl: TOKEN_URL, scopes: { ask: "Ask for the weather." } } };
const legacy = {
  ...BASICS,
  protocolVersion: "0.3.0",
  url: "http://localhost/a2a",
  additionalInterfaces: [{ url: "http://localhost/a2a/rest", transport: "HTTP+JSON" }],
  supportsAuthenticatedExtendedCard: false,
  securitySchemes: { key: { type: "apiKey", in: "header", name: "x-key" }, oauth: { type: "oauth2", flows } },
  security: [{ oauth: ["ask"] }, { key: [] }],
};
const CARDS = {
  current: cardAt(undefined, {
    "x-vendor": true,
    securitySchemes: { oauth: { oauth2SecurityScheme: { flows } } },
    securityRequirements: [{ schemes: { oauth: { list: ["ask"] } } }],
  }),
  legacy,
  both: cardAt(undefined, legacy),
};

let stack: Stack;
beforeAll(async () => {
  const agents = {};
  for (const [name, card] of Object.entries(CARDS)) {
    agents[name] = { url: (await startCardServer(sends({ ...card, name }))).url };
  }
  stack = await startDiscoveryStack({ agents: () => agents });
});
afterAll(() => stack.stop());

test.each([
  ["Python 1", python("discovery_client"), ["1.0", "0.3"]],
  ["Python 0.3", python("discovery_client_v03", "a2a03"), ["0.3"]],
  ["TypeScript 0.3", typescript("discovery-client-v03"), ["0.3"]],
])("%s finds an agent and calls it over each binding, and Envoy logs each call", async (_, client, versions) => {
  const logged = stack.envoy.lines.length;
  const calls = versions.flatMap((version) => ["jsonrpc", "rest", "grpc"].map((binding) => `${binding} ${version}`));
  expect(await runClient(client, [stack.envoy.url])).toEqual(calls.map(() => ({ answer: "Sunny in Oslo." })));
  await vi.waitFor(() => {
    const lines = stack.envoy.lines.slice(logged);
    expect(lines.slice(0, 2)).toMatchObject([{ path: "/.well-known/api-catalog" }, { a2a_method: "GetAgentCard" }]);
    const sent = lines.filter(({ a2a_method }) => a2a_method === "SendMessage");
    expect(sent.map((line) => `${line.a2a_binding} ${line.a2a_version}`).sort()).toEqual(calls.sort());
  }, 10_000);
});

test.each([
  ["current", ["current", "legacy", "both"]],
  ["a2a03", ["legacy", "both"]],
])("the Python SDK (%s) verifies the gateway's signature on cards with security schemes: %j", async (venv, names) => {
  const urls = names.map((name) => `${stack.envoy.url}/a2a/${name}${CARD}`);
  expect(await runClient(python("verify_card", venv), urls)).toEqual(names.map((verified) => ({ verified })));
});
