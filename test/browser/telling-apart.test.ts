// What an approver must be able to read: twins, requests that look alike, and writing from the right.
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { decide, inspect, region } from "./looking.js";
import { DESKTOP, PHONE, startSite } from "./site.js";

let site;
beforeAll(async () => {
  site = await startSite();
});
afterEach(() => site.closePages());
afterAll(() => site?.stop());

test("a denial says that it covers the approved twin, and both pages then say what happened", async () => {
  const first = await site.request();
  await site.decide(first.approvalId, "approve");
  const second = await site.request({ arguments: first.arguments });
  const page = await site.open(second.url, { ...PHONE, account: "second-on-call" });
  expect(await region(page, "1 other live request").innerText()).toMatch(
    /Approved, not yet used.*Approved by on-call/s,
  );
  await page.getByText("Deny…").click();
  expect(await page.innerText("details[open]")).toContain("This also ends 1 other live request");
  await inspect(page, "twins");
  await page.reload();
  await decide(page, "Deny", "do not run this");
  await page.getByRole("link", { name: "request 1" }).click();
  await page.waitForURL(first.url);
  expect(await page.innerText("main")).toMatch(
    /^Revoked.*Revoked by second-on-call.*do not run this.*another request/s,
  );
  await inspect(page, "twin-covered");
});

test("rows tell apart long arguments that differ in the middle, and say who decided", async () => {
  const ask = (cluster) =>
    site.request({ arguments: { path: `${"projects/shop/".repeat(12)}${cluster}${"/deploys/web".repeat(12)}` } });
  await site.decide((await ask("staging")).approvalId, "deny");
  await ask("production");
  const page = await site.open(`${site.url}/approvals?q=projects`, DESKTOP);
  expect(await page.innerText("main")).toMatch(/\/production\/.*\/staging\/.*Denied by on-call/s);
  await inspect(page, "rows");
});

/** For each place at which the page has `word`, whether its first letter is to the right of its last. */
const readsFromRight = (page, word) =>
  page.evaluate((word) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const found = [];
    while (texts.nextNode()) {
      const start = texts.currentNode.data.indexOf(word);
      if (start < 0) continue;
      const [first, last] = [start, start + word.length - 1].map((index) => {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + 1);
        return range.getBoundingClientRect().left;
      });
      found.push(first > last);
    }
    return found;
  }, word);

test.each([
  ["hebrew", "תקלה", "תקלה בשרת 42"],
  ["arabic", "عطل", "عطل في الخادم 42"],
])("%s is read from the right wherever it stands", async (script, word, line) => {
  const claims = { proposedBy: line, incidentId: line, taskId: line, evidence: [line, `https://logs.example/${word}`] };
  const deep = { a: { b: { c: { d: { e: word } } } } };
  const { url } = await site.request({ ...claims, reason: line, executor: word, arguments: { [word]: line, deep } });
  const page = await site.open(url, DESKTOP);
  await page.locator(".history summary").click();
  await inspect(page, script);
  const places = await readsFromRight(page, word);
  expect(places).toEqual(Array(Math.max(places.length, 12)).fill(true));
  await page.goto(`${site.url}/approvals?q=${word}`);
  expect(await readsFromRight(page, word)).toEqual([true, true, true, true]);
});
