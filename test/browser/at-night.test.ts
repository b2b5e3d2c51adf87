// What an approver on a phone is told, in each state in which the page could mislead.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { until } from "../harness/processes.js";
import { APPROVER, answering, DONE } from "../support/approvals.js";
import { startPostgres } from "../support/postgres.js";
import { decide, inspect, region } from "./looking.js";
import { PHONE, startSite } from "./site.js";

const postgres = await startPostgres();
afterAll(postgres.stop);

describe.each([
  ["sqlite", async () => undefined],
  ["postgres", () => postgres.database()],
])("on %s", (storeName, newStore) => {
  let site;
  beforeAll(async () => {
    site = await startSite({ store: await newStore() });
  });
  afterEach(() => site.closePages());
  afterAll(() => site?.stop());

  const look = (page, name) => inspect(page, `${storeName}-${name}`);
  const open = ({ url }, account = "on-call") => site.open(url, { ...PHONE, account });
  const redeem = (approval) => site.redeem(approval.approvalId, { values: approval.arguments, name: approval.tool });
  const status = (page) => page.innerText("main > .status");

  async function approved(change?) {
    const approval = await site.request(change);
    await site.decide(approval.approvalId, "approve");
    return approval;
  }

  /** Its status in the list, with its colour's class. */
  async function inList(page, { approvalId }) {
    await page.goto(`${site.url}/approvals`);
    const line = page.locator(`li:has(a[href$="${approvalId}"]) .status`);
    return [await line.innerText(), await line.getAttribute("class")];
  }

  test("a call that the server refused ran and failed, with the error", async () => {
    const approval = await approved();
    site.backend.answer = answering({
      result: { isError: true, content: [{ type: "text", text: "rev_41 is gone." }] },
    });
    await redeem(approval);
    const page = await open(approval);
    expect(await page.innerText("main")).toMatch(/^Ran and failed.*The server answered:\s+rev_41 is gone./s);
    await look(page, "failed");
    expect(await inList(page, approval)).toEqual(["Ran and failed", "status bad"]);
  });

  test("a call that is running, and then lost, is never green", async () => {
    const approval = await approved();
    const arrival = new Promise((resolve) =>
      Object.assign(site.backend, { answer: (_, response) => resolve(response) }),
    );
    const calling = redeem(approval);
    const response = await arrival;
    const page = await open(approval);
    expect([await status(page), await inList(page, approval)]).toEqual([
      "Running now",
      ["Running now", "status waiting"],
    ]);
    response.destroy();
    await calling;
    await until("the loss", async () => (await site.get(approval.approvalId)).outcome === "lost");
    expect(await inList(page, approval)).toEqual(["Outcome lost: it may have run", "status unsure"]);
  });

  test("a pending request says what an approval would allow", async () => {
    const page = await open(await site.request());
    expect(await page.innerText("main")).toMatch(
      /59 minutes left to decide.*Can run once, within 10 minutes of your approval/s,
    );
  });

  test("whoever denies too late sees who approved, can revoke, and then both are named", async () => {
    const approval = await site.request();
    const page = await open(approval, "second-on-call");
    await site.decide(approval.approvalId, "approve");
    await decide(page, "Deny", "Wrong revision.");
    const text = await page.innerText("main");
    expect(text).toMatch(/Too late to deny.*you can still revoke.*Approved by on-call/s);
    expect(text).not.toContain("final");
    await look(page, "late");
    await decide(page, "Revoke");
    expect(await page.innerText("main")).toMatch(
      /^Revoked.*Approved by on-call.*Revoked by second-on-call.*Wrong revision./s,
    );
    await look(page, "revoked");
  });

  test("a second tap on approve shows the approved page", async () => {
    const approval = await site.request();
    const page = await open(approval);
    await site.decide(approval.approvalId, "approve", APPROVER);
    await decide(page, "Approve");
    expect([page.url(), await page.innerText("main")]).toEqual([
      approval.url,
      expect.stringMatching(/^Approved, not yet used/),
    ]);
  });

  test("a later request for the same call shows why the earlier one was denied", async () => {
    const first = await site.request();
    const page = await open(first);
    await decide(page, "Deny", "Freeze until\r\nMonday.");
    await page.goto((await site.request({ arguments: first.arguments })).url);
    expect(await region(page, "asked for before").innerText()).toMatch(/Denied by on-call.*Freeze until\s+Monday./s);
    await look(page, "asked-again");
  });

  test("in the wrong account, one can switch and come back to the link", async () => {
    const approval = await site.request();
    const page = await open(approval, "intern");
    await look(page, "wrong-account");
    await page.getByRole("link", { name: "Use another account" }).click();
    await page.getByRole("link", { name: "Sign in" }).click();
    await site.signInAs(page, "on-call");
    await page.waitForURL(approval.url);
    expect(await status(page)).toContain("Needs a decision");
  });

  test("a decision after the sign-in has expired says so, and leads back to the request", async () => {
    const approval = await site.request();
    const page = await open(approval);
    await page.context().clearCookies({ name: "waybill-session" });
    await decide(page, "Approve");
    expect([await page.innerText("h1"), await site.statusOf(approval)]).toEqual(["Nothing was decided", "pending"]);
    await look(page, "expired-sign-in");
    await page.getByRole("link", { name: "Sign in again" }).click();
    await site.signInAs(page, "on-call");
    await page.waitForURL(approval.url);
    expect(await status(page)).toContain("Needs a decision");
  });

  test("a hundred retries take one line of the history", async () => {
    const approval = await site.request();
    for (let retry = 0; retry < 110; retry++) await redeem(approval);
    await site.decide(approval.approvalId, "approve");
    site.backend.answer = DONE;
    await redeem(approval);
    const page = await open(approval);
    expect(await region(page, "History").innerText()).toMatch(
      /110 times.*approval_pending.*on-call approved.*spent.*outcome.*: ok/s,
    );
    expect(await region(page, "History").getByRole("listitem").count()).toBe(5);
    await look(page, "retries");
  });

  test("after ttl is shortened, an approval has expired, and the page says when", async () => {
    const approval = await approved({ tool: "delete_deploy" });
    const page = await open(approval);
    await site.reload(({ mcp }) => {
      mcp.servers["control-plane"].tools.delete_deploy = { approval: { role: "deploy-approver", ttl: "1s" } };
    });
    await until("the expiry", async () => (await site.statusOf(approval)) === "expired");
    await page.reload();
    expect(await status(page)).toMatch(/^Expired\s+at \d{4}-.* UTC$/);
    expect((await inList(page, approval))[0]).toContain("Expired");
    expect(await region(page, "History").locator(`a[href$="${approval.approvalId}"]`).count()).toBe(1);
  });

  test("ordinary writing in any script is readable, with its exact form at hand", async () => {
    const persian = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645";
    const reason = `\u26a0\ufe0f \u{1f469}\u200d\u{1f4bb} says:\n    roll back\n${persian}`;
    const hebrew = "\u05e9\u05dc\u05d5\u05dd";
    const values = {
      a_name_of_more_than_twenty_four_characters: "x".repeat(130),
      greeting: hebrew,
      script: 'set -e\nif true; then\n  echo "a\\nb"\nfi\n',
    };
    const page = await open(await site.request({ reason, arguments: values }));
    await look(page, "scripts");
    expect(await page.locator("mark").count()).toBe(0);
    expect(await region(page, "Claimed").innerText()).toContain("\n    roll back");
    expect(await page.locator(".lines .line").allInnerTexts()).toEqual([
      "set -e",
      "if true; then",
      '  echo "a\\nb"',
      "fi",
    ]);
    expect(await page.getByText("Not all ASCII").count()).toBe(1);
    const [first, last] = await page.locator("bdi", { hasText: hebrew }).evaluate(({ firstChild }) =>
      [0, 3].map((index) => {
        const range = new Range();
        range.setStart(firstChild, index);
        range.setEnd(firstChild, index + 1);
        return range.getBoundingClientRect().left;
      }),
    );
    expect(first).toBeGreaterThan(last);
    await page.getByText("Exact form").first().click();
    expect(await region(page, "Verified").innerText()).toContain("\\u05e9\\u05dc\\u05d5\\u05dd");
  });

  test("a token of many kilobytes signs in", async () => {
    expect((await site.issuer.token("in-every-group", site.url)).length).toBeGreaterThan(6000);
    expect(await status(await open(await site.request(), "in-every-group"))).toContain("Needs a decision");
  });

  test("one of many requests can be found, live ones come first, and the history stays in sight", async () => {
    const long = `projects/${"0123456789".repeat(9)}`;
    const live = await approved();
    for (let index = 0; index < 100; index++) await site.request({ incidentId: `inc_${index % 10}` });
    for (const cluster of ["staging", "production"])
      await site.request({ arguments: { a: long, cluster }, incidentId: "inc_100%" });
    const page = await open({ url: `${site.url}/approvals` });
    expect((await page.locator("h2").allInnerTexts()).join()).toMatch(
      /^Pending 1\d\d,Approved, not yet used \d+,History [1-9]/,
    );

    await page.getByLabel("Search").fill("INC_100%");
    await page.getByRole("button", { name: "Find" }).click();
    await page.waitForURL(/q=/);
    expect(await region(page, "Pending").innerText()).toMatch(/^Pending 2.*"production".*inc_100%.*"staging"/s);
    await look(page, "search");
    await page.getByLabel("Search").fill("");
    await page.getByLabel("Show").selectOption("Failed or lost");
    await page.getByRole("button", { name: "Find" }).click();
    await page.waitForURL(/failed/);
    expect(await page.locator(".status").allInnerTexts()).toEqual(["Outcome lost: it may have run", "Ran and failed"]);
    expect((await inList(page, live))[0]).toContain("not yet used");
  });

  test("while Waybill is down, the page says whether anything was decided", async () => {
    const approval = await site.request();
    const page = await open(approval);
    await site.waybill.stop();
    await decide(page, "Approve");
    expect(await page.innerText("main")).toMatch(/^Nothing was decided\s+Waybill is down/);
    await look(page, "down");
    await page.getByRole("link").click();
    await page.waitForURL(`${approval.url}/`);
    expect(await page.innerText("h1")).toBe("Waybill is down");
  });
});
