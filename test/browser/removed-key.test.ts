// A session of the page lasts no longer than the key that signed its token.
import { exportJWK, generateKeyPair } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { scratchFile, until } from "../harness/processes.js";
import { replaceFile } from "../support/files.js";
import { decide } from "./looking.js";
import { startSite } from "./site.js";

test("a session outlasts a key that is added to the file, and ends when its own is removed", async () => {
  const site = await startSite();
  onTestFinished(() => site.stop());
  const [own] = (await (await fetch(`${site.issuer.url}/jwks`)).json()).keys;
  const other = await exportJWK((await generateKeyPair("RS256")).publicKey);
  const jwks = scratchFile("jwks.json", JSON.stringify({ keys: [own] }));
  await site.reload(({ approvals }) => Object.assign(approvals, { jwks }));
  async function publish(...keys) {
    const reloads = () => site.waybill.lines.filter(({ msg }) => msg === "config reloaded").length;
    const before = reloads();
    replaceFile(jwks, JSON.stringify({ keys }));
    await until("the reload", () => reloads() > before);
  }

  const [first, second] = [await site.request(), await site.request()];
  const page = await site.open(first.url);
  await publish(other, own);
  await decide(page, "Approve");
  expect(await site.statusOf(first)).toBe("approved");

  await page.goto(second.url);
  await publish({ ...other, kid: own.kid });
  await until("the refusal of a token", async () => (await site.get(second.approvalId)).error);
  await decide(page, "Approve");
  expect(await page.innerText("h1")).toBe("Nothing was decided");
  await publish(own);
  expect(await until("a status", () => site.statusOf(second))).toBe("pending");
});
