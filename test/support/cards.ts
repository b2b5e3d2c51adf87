// Cards, keys, and agents that serve whatever a test asks for.
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { stringify } from "yaml";
import { ANY_PORT, scratchFile, serve, startWaybill, until } from "../harness/processes.js";

export const GATEWAY = "https://agents.example";
export const CARD = "/.well-known/agent-card.json";

export const BASICS = {
  name: "weather",
  description: "Tells the weather in Zürich.",
  version: "1.0.0",
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [{ id: "forecast", name: "Forecast", description: "Tomorrow's weather.", tags: ["weather"] }],
};

export const cardAt = (url = "http://localhost:8080/a2a", fields = {}, protocolBinding = "JSONRPC") => ({
  ...BASICS,
  supportedInterfaces: [{ url, protocolBinding, protocolVersion: "1.0" }],
  ...fields,
});

export function keyPair(type = "ec", options: object = { namedCurve: "P-256" }) {
  const { privateKey, publicKey } = generateKeyPairSync(type, options);
  const pem = privateKey.export({ type: "pkcs8", format: "pem" });
  return { privateKey, publicKey, pem, file: scratchFile("key.pem", pem) };
}

export const sends = (card) => (_, response) => response.end(JSON.stringify(card));

/** Answers with `agent.handle`, which a test may replace. */
export async function startCardServer(handle = sends(cardAt())) {
  const agent = { handle, requests: [] };
  const server = createServer((request, response) => {
    agent.requests.push({ path: request.url, headers: request.headers });
    agent.handle(request, response);
  }).unref();
  const origin = await serve(server);
  return Object.assign(agent, { server, origin, url: `${origin}/a2a` });
}

/** Waybill with discovery on, and no Envoy. */
export async function startDiscovery(agents, settings = {}, env = {}) {
  const text = (agents, settings) =>
    stringify({ discovery: { listen: ANY_PORT, publicUrl: GATEWAY, refresh: "100ms", ...settings }, a2a: { agents } });
  const file = scratchFile("waybill.yaml", text(agents, settings));
  const waybill = await startWaybill(["--config", file], env);
  const get = (path, init?) => fetch(`http://${waybill.ready.discovery}${path}`, init);
  const statuses = async () => (await fetch(`${waybill.admin}/agents`)).json();
  return Object.assign(waybill, {
    get,
    statuses,
    card: async (name, init?) => (await get(`/a2a/${name}${CARD}`, init)).json(),
    listed: async () =>
      (await (await get("/.well-known/api-catalog")).json()).linkset[0].item.map(({ title }) => title),
    reaches: (name, state) =>
      until(`${name} to be ${state}`, async () =>
        (await statuses()).find((each) => each.name === name && each.state === state),
      ),
    rewrite: (agents, changed = settings) => writeFileSync(file, text(agents, changed)),
  });
}
