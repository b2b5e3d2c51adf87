// Waybill behind real Envoy, a real issuer, and Chromium.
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
import { signInRecipe } from "../harness/recipes.js";
import { approvalSettings, DONE, steps } from "../support/approvals.js";
import { replaceFile } from "../support/files.js";
import { startPuppet } from "../support/gate.js";
import { send } from "../support/http.js";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1280, height: 800 } };

const approver = { tenant: "acme", roles: ["deploy-approver"] };
const ACCOUNTS = {
  "coding-agent": { tenant: "acme" },
  "on-call": approver,
  "second-on-call": approver,
  "in-every-group": { ...approver, groups: Array.from({ length: 300 }, (_, index) => `department-${index}`) },
  intern: { tenant: "acme" },
};

export const launchBrowser = () => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/** People sign in by `approvals.signIn`, or `withRecipe`. */
export async function startSite({ store = scratchPath("waybill.db"), withRecipe = false } = {}) {
  const [issuer, backend, address] = await Promise.all([startIssuer(ACCOUNTS), startPuppet(), freeAddress()]);
  backend.answer = DONE;
  // The approvers' name for the gateway. Agents and the issuer are at 127.0.0.1, which is another site.
  const url = `http://${address.replace("127.0.0.1", "localhost")}`;
  const gateway = `http://${address}`;
  const listen = "127.0.0.1:0";
  const signIn = withRecipe ? undefined : { clientId: "approver-page", clientSecret: { env: "PAGE_SECRET" } };
  const base = approvalSettings(backend.url, { listen, publicUrl: url, maxPending: 200, signIn });
  const settings = {
    ...base,
    publicUrl: gateway,
    auth: { issuer: issuer.url, jwks: `${issuer.url}/jwks` },
    a2a: { agents: { weather: { url: `${backend.url}/weather` }, ops: { url: backend.url, host: "ops.example" } } },
    gate: { ...base.gate, listen },
    store,
  };
  const configFile = scratchFile("waybill.yaml", JSON.stringify(settings));
  const edits = { "prefix: approvals.example": "prefix: localhost" };
  const recipes = withRecipe ? ["--with", signInRecipe(issuer, url, `${gateway}/approvals`, edits)] : [];
  const waybill = await startWaybill(["--config", configFile], { PAGE_SECRET: issuer.secret });
  const flags = ["--config", configFile, ...replicaFlags(waybill), ...recipes, "--listener", address];
  const envoy = await startEnvoy(envoyConfig(flags));
  const browser = await launchBrowser();

  async function as({ sub }, request) {
    const token = await issuer.token(
      sub,
      gateway + (request.path.startsWith("/approvals") ? "/approvals" : request.path),
    );
    const reply = await send(envoy.url, {
      ...request,
      headers: { authorization: `Bearer ${token}`, ...request.headers },
    });
    return { ...reply, json: await new Response(reply.body).json().catch(() => undefined) };
  }

  async function signInAs(page, account) {
    await page.getByLabel("Account").fill(account);
    await page.getByLabel("Password").fill(issuer.secret);
    await page.getByRole("button", { name: "Sign in" }).click();
  }

  /** Follows a link in a new browser profile, and signs in on the way. */
  async function open(link, { account = "on-call", ...device } = {}) {
    const page = await browser.newPage(device);
    page.setDefaultTimeout(15_000);
    await page.goto(link);
    await signInAs(page, account);
    await page.waitForURL(link);
    return page;
  }

  async function reload(change) {
    const seen = waybill.lines.length;
    change(settings);
    replaceFile(configFile, JSON.stringify(settings));
    await waybill.wait("the reload", () => waybill.lines.slice(seen).some(({ msg }) => msg === "config reloaded"));
  }

  const step = steps({ as });
  let calls = 0;
  return {
    ...{ url, issuer, backend, envoy, waybill, configFile, browser, as, signInAs, open, reload, ...step },
    /** A new request, as the API gives it. */
    request: async (change = {}) => (await step.ask({ arguments: { call: ++calls }, ...change })).json,
    statusOf: async ({ approvalId }) => (await step.get(approvalId)).status,
    closePages: () => Promise.all(browser.contexts().map((context) => context.close())),
    stop: () => Promise.all([browser.close(), envoy.stop(), waybill.stop()]),
  };
}
