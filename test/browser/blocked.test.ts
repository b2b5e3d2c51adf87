import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { scratchPath } from "../harness/processes.js";
import { blocksOf } from "../support/blocks.js";
import { decide } from "./looking.js";
import { startSite } from "./site.js";

test("a block on the token that a person signed in with reaches the page that is already open", async () => {
  const store = scratchPath("waybill.db");
  const site = await startSite({ store });
  onTestFinished(async () => void (await site.stop()));
  const [first, second] = [await site.request(), await site.request()];
  const page = await site.open(first.url);
  await decide(page, "Approve");
  const [{ jti }] = new Database(store)
    .prepare("select approver_token ->> 'id' as jti from approvals where id = ?")
    .all(first.approvalId);
  await page.goto(second.url);

  await blocksOf(site.configFile).json("block", "--token", jti);
  await decide(page, "Approve");
  expect(await page.innerText("body")).toMatch(/Nothing was decided\s+The gateway's operator has blocked you/);
  expect(await site.statusOf(second)).toBe("pending");
});
