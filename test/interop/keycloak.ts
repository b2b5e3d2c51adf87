// Real Keycloak, with its database in memory, and a person who signs in at its login page.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, type Dispatcher, fetch } from "undici";
import { freeAddress, Program, until } from "../harness/processes.js";

const ADMIN = { username: "admin", password: "admin" };
const START_MS = 240_000;

function keycloakScript(): string {
  if (process.env.KEYCLOAK) return join(process.env.KEYCLOAK, "bin/kc.sh");
  throw new Error("KEYCLOAK is not set. Run this through make, which installs Keycloak.");
}

/** Posts a form to a realm's token endpoint, and returns the access token. */
export async function tokenFrom(
  issuer: string,
  form: Record<string, string>,
  dispatcher?: Dispatcher,
): Promise<string> {
  const reply = await fetch(`${issuer}/protocol/openid-connect/token`, {
    method: "POST",
    body: new URLSearchParams(form),
    dispatcher,
  });
  if (!reply.ok) throw new Error(`Keycloak gave no token: ${await reply.text()}`);
  return (await reply.json()).access_token;
}

/** Starts at once, so that the test can always `stop` it. `createRealm` waits until it is up. */
export async function startKeycloak(tls?: { cert: string; key: string }) {
  const url = new URL(`${tls ? "https" : "http"}://${await freeAddress()}`);
  const dispatcher = tls && new Agent({ connect: { ca: readFileSync(tls.cert) } });
  const listener = tls
    ? [`--https-port=${url.port}`, `--https-certificate-file=${tls.cert}`, `--https-certificate-key-file=${tls.key}`]
    : ["--http-enabled=true", `--http-port=${url.port}`];
  const flags = [`--http-host=${url.hostname}`, `--hostname=${url.origin}`, ...listener];
  const program = new Program(keycloakScript(), ["start", "--optimized", "--cache=local", ...flags], {
    KC_BOOTSTRAP_ADMIN_USERNAME: ADMIN.username,
    KC_BOOTSTRAP_ADMIN_PASSWORD: ADMIN.password,
  });
  const master = `${url.origin}/realms/master`;

  async function isReady(): Promise<boolean> {
    if (program.child.exitCode !== null) throw new Error(`Keycloak ended:\n${program.text}`);
    return program.text.includes("Listening on") && (await fetch(master, { dispatcher })).ok;
  }

  /** Takes a realm export, and returns the realm's issuer. */
  async function createRealm(realm: { realm: string }): Promise<string> {
    await until("Keycloak", isReady, START_MS);
    const token = await tokenFrom(master, { grant_type: "password", client_id: "admin-cli", ...ADMIN }, dispatcher);
    const created = await fetch(`${url.origin}/admin/realms`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(realm),
      dispatcher,
    });
    if (!created.ok) throw new Error(`Keycloak refused the realm: ${await created.text()}`);
    return `${url.origin}/realms/${realm.realm}`;
  }

  // The script passes this signal on. SIGKILL would end only the script, and leave Java running.
  return { createRealm, stop: () => program.stop("SIGTERM") };
}

/** Does what a browser would, and returns the address to which Keycloak sends it back. */
export async function signIn(authorizationUrl: URL, username: string, password: string): Promise<URL> {
  const page = await fetch(authorizationUrl, { redirect: "manual" });
  const action = /action="([^"]+)"/.exec(await page.text())?.[1];
  if (!action) throw new Error(`Keycloak showed no form: ${page.status} ${page.headers.get("location")}`);
  const cookies = page.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
  const reply = await fetch(action.replaceAll("&amp;", "&"), {
    method: "POST",
    headers: { cookie: cookies.join("; ") },
    body: new URLSearchParams({ username, password }),
    redirect: "manual",
  });
  return new URL(reply.headers.get("location"));
}
