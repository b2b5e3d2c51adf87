// The files that a config names are followed like the config itself.
import { rmSync, writeFileSync } from "node:fs";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { ANY_PORT, scratchFile, until } from "../harness/processes.js";
import { replaceFile } from "../support/files.js";
import { send, toolCall } from "../support/http.js";
import { metricsOf, startBackend } from "../support/stack.js";
import { startUp } from "../support/up.js";

const ISSUER = "https://id.example";

async function keyPair(kid: string) {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const token = await new SignJWT({ iss: ISSUER, aud: "gateway", sub: "ann" })
    .setProtectedHeader({ alg: "ES256", kid })
    .setExpirationTime("1h")
    .sign(privateKey);
  return { jwk: { ...(await exportJWK(publicKey)), alg: "ES256", kid }, headers: { authorization: `Bearer ${token}` } };
}

const [one, two] = [await keyPair("one"), await keyPair("two")];
const setOf = (...keys) => JSON.stringify({ keys: keys.map(({ jwk }) => jwk) });
const jwks = scratchFile("jwks.json", setOf(one));
let config;
let up;

beforeAll(async () => {
  const { url } = await startBackend();
  config = {
    publicUrl: "https://agents.example",
    auth: { issuer: ISSUER, jwks, audience: "gateway" },
    gate: { listen: ANY_PORT },
    approvals: { listen: ANY_PORT },
    mcp: { servers: { files: { url: `${url}/mcp`, tools: ["find"] } } },
  };
  up = await startUp(config);
});
afterAll(() => up.stop("SIGINT"));

/** Envoy checks the first token, and approvals the second. */
async function statuses({ headers }) {
  const call = await send(up.url, { path: "/mcp/files", body: toolCall("find"), headers });
  const { approvals } = await up.line({ msg: "ready" });
  const list = await fetch(`http://${approvals}/approvals/api/v1/approvals`, { headers });
  return [call.status, list.status === 401 ? 401 : 200].join();
}

const isTrusted = (key) => until("the key to count", async () => (await statuses(key)) === "200,200");
const isRefused = (key) => until("the key to stop", async () => (await statuses(key)) === "401,401");
const isStale = (value) => until("the gauge", async () => (await metricsOf(up)).waybill_config_stale === value);

test("a key that leaves the jwks file stops, in Envoy and in approvals", async () => {
  await isTrusted(one);
  replaceFile(jwks, setOf(two));
  up.child.kill("SIGHUP");
  await isRefused(one);
  await isTrusted(two);
});

test("that needs no signal, and holds for the last key too", async () => {
  writeFileSync(jwks, setOf());
  await isRefused(two);
  replaceFile(jwks, setOf(one, two));
  await isTrusted(two);
});

test("a key stops while the config itself is invalid", async () => {
  replaceFile(up.configFile, "unknown: 1");
  await isStale(1);
  replaceFile(jwks, setOf(one));
  await isRefused(two);
  replaceFile(up.configFile, stringify(config));
  await isStale(0);
});

test.each([
  ["broken", () => replaceFile(jwks, "{")],
  ["gone", () => rmSync(jwks)],
])("a jwks file that is %s keeps its last keys, and holds up no other change", async (name, spoil) => {
  spoil();
  await isStale(1);
  const servers = { ...config.mcp.servers, [name]: { url: `${config.mcp.servers.files.url}/${name}` } };
  expect(await up.change({ ...config, mcp: { servers } })).toMatchObject({ result: "applied" });
  expect(await statuses(one)).toBe("200,200");
  replaceFile(jwks, setOf(one));
  await isStale(0);
});
