// Waybill behind real Envoy with the sign-in recipe, a real issuer, and Chromium.
import { chromium } from "playwright-core";
import { startIssuer } from "../harness/issuer.js";
import {
  envoyConfig,
  freeAddress,
  replicaFlags,
  scratchFile,
  scratchPath,
  startEnvoy,
  startWaybill,
} from "../harness/processes.js";
import { jwtRecipe, signInRecipe } from "../harness/recipes.js";
import { approvalSettings, steps } from "../support/approvals.js";
import { startPuppet } from "../support/gate.js";
import { send } from "../support/http.js";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1280, height: 800 } };

const ACCOUNTS = {
  "coding-agent": { tenant: "acme" },
  "on-call": { tenant: "acme", roles: ["deploy-approver"] },
  intern: { tenant: "acme" },
};

export async function startSite() {
  const [issuer, backend, address] = await Promise.all([startIssuer(ACCOUNTS), startPuppet(), freeAddress()]);
  // The approvers' name for the gateway. Agents and the issuer are at 127.0.0.1, which is another site.
  const url = `http://${address.replace("127.0.0.1", "localhost")}`;
  const audience = `${url}/approvals`;
  const listen = "127.0.0.1:0";
  const settings = approvalSettings(backend.url, {
    ...{ listen, publicUrl: url, audience, maxPending: 100 },
    ...{ issuer: issuer.url, jwks: `${issuer.url}/jwks` },
  });
  const agents = { weather: { url: `${backend.url}/weather` }, ops: { url: backend.url, host: "ops.example" } };
  const whole = { ...settings, a2a: { agents }, gate: { ...settings.gate, listen }, store: scratchPath("waybill.db") };
  const config = ["--config", scratchFile("waybill.yaml", JSON.stringify(whole))];
  const signIn = signInRecipe(issuer, url, audience, { "prefix: approvals.example": "prefix: localhost" });
  const recipes = [jwtRecipe(issuer.url, url), signIn].flatMap((file) => ["--with", file]);
  const waybill = await startWaybill(config);
  const envoy = await startEnvoy(envoyConfig([...config, ...replicaFlags(waybill), ...recipes, "--listener", address]));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

  async function as({ sub }, request) {
    const token = await issuer.token(sub, request.path.startsWith("/approvals") ? audience : url + request.path);
    const reply = await send(envoy.url, {
      ...request,
      headers: { authorization: `Bearer ${token}`, ...request.headers },
    });
    return { ...reply, json: JSON.parse(reply.body) };
  }

  /** Follows a link in a new browser profile, and signs in on the way. */
  async function open(link, { account = "on-call", ...device } = {}) {
    const page = await browser.newPage(device);
    page.setDefaultTimeout(15_000);
    await page.goto(link);
    await page.getByLabel("Account").fill(account);
    await page.getByLabel("Password").fill(issuer.secret);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.waitForURL(link);
    return page;
  }

  return { url, issuer, backend, envoy, browser, as, open, ...steps({ as }) };
}
