import { randomUUID } from "node:crypto";
import { SendMessageRequest, verifyAgentCardSignature } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import { afterAll, beforeAll, expect, test } from "vitest";
import { recipe } from "../harness/recipes.js";
import { CARD } from "../support/cards.js";
import { startDiscoveryStack } from "../support/discovery-stack.js";
import type { Stack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

const CATALOG = "/.well-known/api-catalog";
const KEYS = "/.well-known/agent-card-keys.json";
const BINDINGS = { jsonrpc: JsonRpcTransportFactory, rest: RestTransportFactory, grpc: GrpcTransportFactory };

let stack: Stack;
beforeAll(async () => {
  const agents = ({ url }) => ({ broken: { url: `${url}/broken`, path: "/agents/broken" } });
  stack = await startDiscoveryStack({ agents });
});
afterAll(() => stack.stop());

const json = async (url, headers?) => (await fetch(url, { headers })).json();

test.each(["1.0", "0.3"].flatMap((version) => Object.keys(BINDINGS).map((binding) => [version, binding])))(
  "given only the gateway, the official client finds an agent and calls it in v%s over %s",
  async (version, binding) => {
    const logged = stack.envoy.lines.length;
    const legacyCompat = { enabled: version === "0.3" };
    const cardResolver = new DefaultAgentCardResolver({ legacyCompat });
    const [{ href }] = (await json(stack.envoy.url + CATALOG)).linkset[0].item;
    const card = await cardResolver.resolve(href, "");
    await verifyAgentCardSignature(async (kid, jku) => (await json(jku)).keys.find((key) => key.kid === kid))(card);

    const supportedInterfaces = card.supportedInterfaces.filter(({ protocolVersion }) => protocolVersion === version);
    const factory = new ClientFactory({ cardResolver, transports: [new BINDINGS[binding]({ legacyCompat })] });
    const client = await factory.createFromAgentCard({ ...card, supportedInterfaces });
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: "Weather in Oslo?" }] };
    const task = await client.sendMessage(SendMessageRequest.fromJSON({ message }));
    expect(task.artifacts[0].parts[0].content.value).toBe("Sunny in Oslo.");

    await stack.envoy.wait("four log lines", () => stack.envoy.lines[logged + 3]);
    expect(stack.envoy.lines.slice(logged)).toMatchObject([
      { path: CATALOG, response_code: 200 },
      { a2a_agent: "weather", a2a_method: "GetAgentCard", response_code: 200 },
      { path: KEYS, response_code: 200 },
      { a2a_agent: "weather", a2a_method: "SendMessage", a2a_binding: binding, a2a_version: version },
    ]);
  },
);

test("the catalog is an RFC 9727 linkset of the agents with a usable card", async () => {
  const { url } = stack.envoy;
  const { headers, body, log } = await stack.call({ verb: "GET", path: CATALOG });
  expect(headers["content-type"]).toMatch(/^application\/linkset\+json; profile=".*rfc9727"$/);
  const item = [{ href: `${url}/a2a/weather${CARD}`, type: "application/json", title: "weather" }];
  expect(JSON.parse(body)).toEqual({ linkset: [{ anchor: url + CATALOG, item }] });
  expect(log.a2a_agent).toBeFalsy();
  const head = await stack.call({ verb: "HEAD", path: CATALOG });
  expect(head.headers.link).toBe(`<${url}${CATALOG}>; rel="api-catalog"`);
  expect((await stack.call({ verb: "GET", path: CATALOG, headers: { "if-none-match": headers.etag } })).status).toBe(
    304,
  );
});

test.each([
  [undefined, "/a2a/weather/.well-known/agent.json"],
  [undefined, `/a2a/weather${CARD}/`],
  ["localhost", CARD],
  ["LocalHost.:80", "/.well-known/agent.json"],
  ["localhost", `/a2a${CARD}`],
])("at host %s, %s is the rewritten card", async (host, path) => {
  const { body, log } = await stack.call({ verb: "GET", host, path });
  expect(JSON.parse(body).url).toBe(`${stack.envoy.url}/a2a/weather`);
  expect(log.a2a_agent).toBe("weather");
});

test.each([
  [`/a2a/nobody${CARD}`, 404, "other", /No agent is published.*api-catalog/],
  [`/a2a${CARD}`, 404, "other", /End the agent's base URL with a slash/],
  [`/agents/broken${CARD}`, 503, "broken", /not an agent card/],
])("%s is a labelled %i", async (path, status, agent, message) => {
  const reply = await stack.call({ verb: "GET", path });
  expect(reply).toMatchObject({
    status,
    body: expect.stringMatching(message),
    log: { a2a_agent: agent },
    arrived: undefined,
  });
});

test("behind the jwt and rbac recipes, the catalog, cards and keys are public, and calls are not", async () => {
  const signer = await startSigner();
  const guarded = await startDiscoveryStack({ recipes: () => [signer.recipe(), recipe("rbac")] });
  const statuses = [];
  for (const path of [CATALOG, KEYS, `/a2a/weather${CARD}`, "/a2a/weather/rest/tasks"]) {
    statuses.push((await guarded.call({ verb: "GET", path })).status);
  }
  await guarded.stop();
  expect(statuses).toEqual([200, 200, 200, 401]);
});
