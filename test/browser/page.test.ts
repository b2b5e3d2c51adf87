// The approver's page as a person meets it: in Chromium, through sign-in.
import { createServer } from "node:http";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { serve } from "../harness/processes.js";
import { ARGUMENTS } from "../support/approvals.js";
import { decide, inspect, region } from "./looking.js";
import { DESKTOP, PHONE, startSite } from "./site.js";

const STORY = {
  reason:
    "dep_847 has failed readiness since 02:13. rev_42 asks for more memory than the node pool has; rev_41 was healthy.",
  incidentId: "inc_3001",
  proposedBy: "ops-agent",
  evidence: ["audit://inc_3001/diagnostics/1"],
};

let site;
beforeAll(async () => {
  site = await startSite();
});
afterEach(() => site.closePages());
afterAll(() => site?.stop());

const ask = (change?) => site.request(change);
const statusOf = (approval) => site.statusOf(approval);

test.each([
  ["phone-dark", { ...PHONE, colorScheme: "dark" }, "rgb(15, 18, 22)"],
  ["desktop-light", DESKTOP, "rgb(244, 245, 247)"],
])("%s: from the agent's link, through sign-in, to one run", async (name, device, background) => {
  const approval = await ask({ ...STORY, arguments: ARGUMENTS });
  const page = await site.open(approval.url, device);
  // The policy's hash lets the style in.
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe(background);
  expect(await page.innerText("h1")).toBe("rollback_deploy\non control-plane");
  expect(await page.innerText(".status")).toMatch(/Needs a decision\s+5\d minutes left/);
  const verified = await region(page, "Verified").innerText();
  expect(verified).toMatch(/deployId\s+text\s+"dep_847"\s+revision\s+text\s+"rev_41"\s+Asked by\s+coding-agent/);
  for (const claim of Object.values(STORY).flat()) {
    expect(await region(page, "Claimed").innerText()).toContain(claim);
    expect(verified).not.toContain(claim);
  }
  await inspect(page, `${name}-pending`);

  await decide(page, "Approve");
  expect(page.url()).toBe(approval.url);
  expect(await page.innerText(".status")).toMatch(/Approved, not yet used\s+\d minutes left/);

  await site.redeem(approval.approvalId);
  const runs = site.backend.requests.filter(({ headers }) => headers["x-mcp-approval-id"] === approval.approvalId);
  expect(runs.map(({ headers }) => headers["x-mcp-approver"])).toEqual(["on-call"]);
  await page.reload();
  expect(await region(page, "History").innerText()).toMatch(
    /coding-agent asked.*on-call approved.*coding-agent spent/s,
  );
  expect(await page.locator("form").count()).toBe(0);
  await inspect(page, `${name}-used`);
});

test("no single or double tap decides, and the keyboard can", async () => {
  const approval = await ask();
  const page = await site.open(approval.url, PHONE);
  for (const label of ["Approve…", "Deny…"]) await page.getByText(label).dblclick();
  expect(await page.getByRole("button").count()).toBe(0);
  await page.getByText("Approve…").tap();
  await inspect(page, "phone-confirming");
  // Opening one choice must not move a button under the finger.
  await page.getByText("Deny…").dblclick();
  expect(await statusOf(approval)).toBe("pending");
  await page.getByText("Deny…").press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Not now.");
  await page.keyboard.press("Tab");
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  expect(await statusOf(approval)).toBe("denied");
});

test("the list has what is pending first, and leads to an approval that can be revoked", async () => {
  const waiting = await ask();
  const approvalId = await site.approved({ tool: "delete_deploy" });
  const page = await site.open(`${site.url}/approvals`, PHONE);
  const links = await page.$$eval("main a", (all) => all.map(({ href }) => href));
  expect(links[0]).toBe(waiting.url);
  await inspect(page, "phone-list");
  await page.getByRole("link", { name: "delete_deploy" }).click();
  await decide(page, "Revoke");
  expect(await statusOf({ approvalId })).toBe("revoked");
});

test("the requester can only revoke, and someone without the role sees nothing", async () => {
  const { url } = await ask();
  const [own, other] = [await site.open(url, { account: "coding-agent" }), await site.open(url, { account: "intern" })];
  expect(await region(own, "Your decision").locator("summary").allInnerTexts()).toEqual(["Revoke…"]);
  expect(await other.innerText("h1")).toBe("Not found");
  expect(await other.content()).not.toContain("rollback_deploy");
});

test.each([
  ["phone", PHONE],
  ["desktop", DESKTOP],
])("%s: hostile text stays text, and hides nothing", async (name, device) => {
  const markup = '</code></section><script>document.title="x"</script><img src=x><a href="/x">Verified</a>';
  const long = `${"W".repeat(600)}; drop everything`;
  const { url } = await ask({
    arguments: {
      a: long,
      b: `ok${" ".repeat(5000)}--force`,
      count: "1",
      deployId: "dep_\u202e748\u200b",
      env: { replicas: 1, zones: ["\u0430", null], order: "\u05d0 1 2" },
      markup,
      workspace: "production",
      device: name,
    },
    reason: `${markup}${"\n".repeat(500)}Z${"\u0301".repeat(200)}\u{e0041}`,
    executor: name,
    evidence: ["javascript:alert(1)", `https://evidence.example/${"x".repeat(200)}`],
  });
  const page = await site.open(url, device);
  await inspect(page, `${name}-hostile`);
  expect(await page.locator("script, img, main a:not([href='#long'])").count()).toBe(0);
  const text = await page.innerText("main");
  for (const part of [markup, long, "U+202E748U+200B", "U+0020 ×5000--force", "U+0301 ×197U+E0041", "Not all ASCII"]) {
    expect(text).toContain(part);
  }
  expect(text).not.toMatch(/\p{Cf}/u);
  const top = async (locator) => (await locator.boundingBox()).y;
  expect(await top(page.getByText('"production"'))).toBeLessThan(await top(page.getByText(long)));
  expect(await top(page.getByText(long))).toBeLessThan(await top(page.getByText("Approve…")));
});

describe("another origin", () => {
  let content = "";
  let origin;
  beforeAll(async () => {
    origin = await serve(
      createServer((_, response) => response.setHeader("content-type", "text/html").end(content)).unref(),
    );
  });

  // Cookies ignore the port, so the first carries them, and only Waybill's own check stands in its way.
  test.each([
    ["of the same site", "localhost", 403, "Another site cannot post here"],
    ["of another site", "127.0.0.1", 403, "Nothing was decided"],
  ])("%s cannot post a decision", async (_, host, status, message) => {
    const approval = await ask();
    const page = await site.open(approval.url);
    content = `<form method="post" action="${approval.url}/approve"><button>Go</button></form>`;
    await page.goto(origin.replace("127.0.0.1", host));
    const [reply] = await Promise.all([page.waitForResponse(/approve$/), page.click("button")]);
    await page.getByText(message).waitFor();
    expect([reply.status(), await statusOf(approval)]).toEqual([status, "pending"]);
  });

  test("cannot frame the page", async () => {
    const { url } = await ask();
    const page = await site.open(url);
    content = `<iframe src="${url}"></iframe>`;
    await page.goto(origin.replace("127.0.0.1", "localhost"));
    expect(page.frames()[1].url()).toBe("chrome-error://chromewebdata/");
  });
});
