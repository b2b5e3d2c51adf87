// The approver's page as a person meets it: in Chromium, through Envoy's sign-in.
import { createServer } from "node:http";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { serve } from "../harness/processes.js";
import { AGENT, ARGUMENTS } from "../support/approvals.js";
import { send } from "../support/http.js";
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
  site.backend.answer = (_, response) =>
    response.setHeader("content-type", "application/json").end('{"jsonrpc":"2.0","id":1,"result":{"content":[]}}');
});
afterEach(() => Promise.all(site.browser.contexts().map((context) => context.close())));
afterAll(() => site?.browser.close());

let calls = 0;
const ask = async (change = {}) => (await site.ask({ arguments: { call: ++calls }, ...change })).json;
const statusOf = async ({ approvalId }) =>
  (await site.as(AGENT, { verb: "GET", path: `/approvals/${approvalId}` })).json.status;
const photograph = (page, name) => page.screenshot({ path: `.tools/screenshots/${name}.png`, fullPage: true });
const region = (page, name) => page.getByRole("region", { name });

async function decide(page, label) {
  await page.getByText(`${label}…`).click();
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: `Yes, ${label}` }).click()]);
}

/** The elements that reach past the screen's sides, or hold more than they show. */
const overflowing = (page) =>
  page.$$eval(
    "body *",
    (all, width) =>
      all
        .filter(
          (each) =>
            each.getBoundingClientRect().right > width ||
            (each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1),
        )
        .map((each) => each.tagName),
    page.viewportSize().width,
  );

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
  expect(await overflowing(page)).toEqual([]);
  await photograph(page, `${name}-pending`);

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
  await photograph(page, `${name}-used`);
});

test("no single or double tap decides, and the keyboard can", async () => {
  const approval = await ask();
  const page = await site.open(approval.url, PHONE);
  for (const label of ["Approve…", "Deny…"]) await page.getByText(label).dblclick();
  expect(await page.getByRole("button").count()).toBe(0);
  await page.getByText("Approve…").tap();
  await photograph(page, "phone-confirming");
  // Opening one choice must not move a button under the finger.
  await page.getByText("Deny…").dblclick();
  expect(await statusOf(approval)).toBe("pending");
  await page.getByText("Deny…").press("Enter");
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
  await photograph(page, "phone-list");
  await page.getByRole("link", { name: "delete_deploy" }).click();
  await decide(page, "Revoke");
  expect(await statusOf({ approvalId })).toBe("revoked");
});

test("a decision that comes second is told so", async () => {
  const approval = await ask();
  const page = await site.open(approval.url, PHONE);
  await site.decide(approval.approvalId, "deny");
  await decide(page, "Approve");
  expect(await page.innerText("main")).toMatch(/Too late\s+This approval is denied/);
  await photograph(page, "phone-error");
  await page.getByRole("link", { name: "where this approval stands" }).click();
  expect(await page.innerText(".status")).toBe("Denied");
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
    },
    reason: `${markup}${"\n".repeat(500)}Z${"\u0301".repeat(200)}\u{e0041}`,
    executor: name,
    evidence: ["javascript:alert(1)", `https://evidence.example/${"x".repeat(200)}`],
  });
  const page = await site.open(url, device);
  await photograph(page, `${name}-hostile`);
  expect(await page.locator("script, img, a:not([href='/approvals'], [href='#long'])").count()).toBe(0);
  const text = await page.innerText("main");
  for (const part of [markup, long, "U+202E748U+200B", "U+0020 ×5000--force", "U+0301 ×197U+E0041", "Not all ASCII"]) {
    expect(text).toContain(part);
  }
  expect(text).not.toMatch(/\p{Cf}/u);
  expect(await overflowing(page)).toEqual([]);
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
    ["of another site", "127.0.0.1", 401, "Nothing was decided"],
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

describe("sign-in", () => {
  const accept = "text/html";

  test("once it has lapsed, a decision says so, and the person can sign in again", async () => {
    const approval = await ask();
    const page = await site.open(approval.url);
    await page.context().clearCookies();
    await decide(page, "Approve");
    expect([await page.innerText("h1"), await statusOf(approval)]).toEqual(["Nothing was decided", "pending"]);
    await page.getByRole("link", { name: "Sign in again" }).click();
    await page.getByLabel("Account").fill("on-call");
    await page.getByLabel("Password").fill("not the password");
    await page.getByRole("button").click();
    await page.getByText("That account or password is wrong.").waitFor();
  });

  test("its cookies are out of reach of scripts, other sites and agents, and signing out ends them", async () => {
    const page = await site.open((await ask()).url);
    const token = async () => (await page.context().cookies(site.url)).find(({ name }) => name === "BearerToken");
    expect(await token()).toMatchObject({ sameSite: "Lax", httpOnly: true, secure: true });
    const before = site.backend.requests.length;
    expect((await page.goto(`${site.url}/a2a/weather/.well-known/agent-card.json`)).status()).toBe(403);
    expect(site.backend.requests.length).toBe(before);
    await page.goto(`${site.url}/approvals/sign-out`);
    expect([await token(), await page.innerText("h1")]).toEqual([undefined, "Sign in"]);
  });

  test.each([
    ["/approvals?status=pending", { accept }, 302],
    ["/approvals", {}, 401],
    ["/approvals", { accept, authorization: "Bearer wrong" }, 401],
    ["/approvals/permit-keys.json", { accept }, 200],
    ["/approvals-other", { accept }, 404],
    ["/mcp/control-plane", { accept }, 401],
    ["/a2a/weather/.well-known/agent-card.json", { accept }, 200],
    ["/approvals", { accept, host: "ops.example" }, 401],
  ])("GET %s with %j gets %i", async (path, headers, status) => {
    expect((await send(site.envoy.url, { verb: "GET", path, headers })).status).toBe(status);
  });
});
