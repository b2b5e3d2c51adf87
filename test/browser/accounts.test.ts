// Whose decision it is, and what becomes of a typed reason, while sign-ins end and change.
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startWaybill } from "../harness/processes.js";
import { send } from "../support/http.js";
import { hold, startPostgres } from "../support/postgres.js";
import { decide, inspect } from "./looking.js";
import { PHONE, startSite } from "./site.js";

const postgres = await startPostgres();
afterAll(postgres.stop);

describe.each([
  ["signIn-sqlite", async () => ({})],
  ["signIn-postgres", async () => ({ store: await postgres.database() })],
  ["recipe", async () => ({ withRecipe: true })],
])("with %s", (way, options) => {
  let site, settings;
  beforeAll(async () => {
    settings = await options();
    site = await startSite(settings);
  });
  afterEach(() => site.closePages());
  afterAll(() => site?.stop());

  /** The issuer forgets the person too. */
  async function signOut(page) {
    await page.context().clearCookies({ domain: "127.0.0.1" });
    await page.getByRole("link", { name: "Sign out" }).click();
    await page.getByRole("heading", { name: /^Sign(ed out| in)$/ }).waitFor();
  }

  async function tabOf(context, url, account?) {
    const page = await context.newPage();
    await page.goto(url);
    if (account) await site.signInAs(page, account);
    await page.waitForURL(url);
    return page;
  }

  test("a cookie that was copied before signing out decides nothing, and another browser stays signed in", async () => {
    const approval = await site.request();
    const [page, elsewhere] = [await site.open(approval.url), await site.open(approval.url)];
    const cookies = await page.context().cookies(site.url);
    const copy = await site.browser.newContext();
    await copy.addCookies(cookies);
    const copied = await tabOf(copy, approval.url);
    await signOut(page);
    await decide(copied, "Approve");
    expect([await copied.innerText("h1"), await site.statusOf(approval)]).toEqual(["Nothing was decided", "pending"]);
    const headers = { accept: "application/json, text/html;q=0.1" };
    expect((await copy.request.post(`${approval.url}/approve`, { headers })).status()).toBe(401);
    await decide(elsewhere, "Approve");
    expect(await site.statusOf(approval)).toBe("approved");
  });

  if (way !== "recipe") {
    test("signing out ends the session on another replica", async () => {
      const replica = await startWaybill(["--config", site.configFile], { PAGE_SECRET: site.issuer.secret });
      onTestFinished(() => replica.stop());
      const page = await site.open(`${site.url}/approvals`);
      const cookie = (await page.context().cookies(site.url)).map(({ name, value }) => `${name}=${value}`).join("; ");
      const request = { verb: "GET", path: "/approvals", headers: { accept: "text/html", cookie } };
      const status = async () => (await send(`http://${replica.ready.approvals}`, request)).status;
      expect(await status()).toBe(200);
      await signOut(page);
      expect(await status()).toBe(302);
    });
  }

  if (way === "signIn-postgres") {
    test("a sign-out that the store does not take says so, and can be tried again", async () => {
      const page = await site.open(`${site.url}/approvals`);
      const release = await hold(settings.store, "lock table sign_outs");
      await page.getByRole("link", { name: "Sign out" }).click();
      await page.getByRole("heading", { name: "You are still signed in" }).waitFor();
      await release();
      await page.getByRole("link", { name: "Try again" }).click();
      await page.getByRole("heading", { name: "Signed out" }).waitFor();
      expect((await page.context().cookies(site.url)).map(({ name }) => name)).not.toContain("waybill-session");
    });
  }

  test("a tab that shows one account does not decide as another, nor hand it the reason", async () => {
    const approval = await site.request();
    const context = await site.browser.newContext(PHONE);
    const first = await tabOf(context, approval.url, "on-call");
    await signOut(await tabOf(context, approval.url));
    await tabOf(context, approval.url, "second-on-call");
    await decide(first, "Deny", "Wrong revision.");
    expect(await site.statusOf(approval)).toBe("pending");
    expect(await first.innerText("body")).toMatch(/You are second-on-call\s+Nothing was decided.*another account/s);
    await inspect(first, `${way}-other-account`);
    await first.goto(first.url());
    expect([first.url(), await first.locator("textarea").inputValue()]).toEqual([approval.url, ""]);
    await decide(first, "Deny");
    expect((await site.get(approval.approvalId)).approver).toBe("second-on-call");
  });

  test("a long reason outlives an expired sign-in, and goes once it is recorded", async () => {
    const reason = `</textarea>Не сейчас.\n${"待って".repeat(1300)}`;
    const approval = await site.request();
    const page = await tabOf(await site.browser.newContext(), approval.url, "on-call");
    await page.context().clearCookies();
    await decide(page, "Deny", reason);
    await inspect(page, `${way}-reason-expired`);
    if (way === "recipe") {
      const [tab] = await Promise.all([page.context().waitForEvent("page"), page.getByText("in a new tab").click()]);
      await site.signInAs(tab, "on-call");
      await tab.waitForURL(`${approval.url}/`);
      await page.reload();
    } else {
      await page.getByRole("link", { name: "Sign in again" }).click();
      await site.signInAs(page, "on-call");
      await page.waitForURL(approval.url);
      expect(await site.statusOf(approval)).toBe("pending");
      await decide(page, "Deny");
    }
    expect((await site.get(approval.approvalId)).decisionReason).toBe(reason);
    expect(await page.innerText("main")).not.toContain("not recorded");
  });

  test("a made-up form leaves no draft, and decides nothing", async () => {
    const approval = await site.request();
    const page = await site.open(approval.url);
    await page.$$eval("input[type=hidden]", (all) => all.map((input) => (input.value += "x")));
    await decide(page, "Deny", "Planted.");
    await page.goto(approval.url);
    expect([await site.statusOf(approval), await page.locator("textarea").inputValue()]).toEqual(["pending", ""]);
  });

  test("the address of Too late opens again, with the reason, and says nothing untrue of another request", async () => {
    const approval = await site.request();
    const page = await site.open(approval.url, { ...PHONE, account: "second-on-call" });
    await site.decide(approval.approvalId, "approve");
    await decide(page, "Deny", "Wrong revision.");
    const address = page.url();
    expect((await page.goto(address)).status()).toBe(200);
    expect(await page.innerText("main")).toMatch(/^Too late to deny.*Wrong revision./s);
    await inspect(page, `${way}-too-late`);
    await page.goto(address.replace(approval.approvalId, (await site.request()).approvalId));
    expect(await page.innerText("main")).toMatch(/^Needs a decision/);
  });
});
