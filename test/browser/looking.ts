// What a person does on the page, and what is checked of every state that is photographed.
import axe from "axe-core";
import { expect } from "vitest";

export const region = (page, name) => page.getByRole("region", { name });

export async function decide(page, label, reason?) {
  await page.getByText(`${label}…`).click();
  if (reason) await page.locator("details[open]").getByLabel("Reason").fill(reason);
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: `Yes, ${label}` }).click()]);
}

/** The elements that reach past the screen's sides, or hold more than they show. */
const overflowing = (page) =>
  page.$$eval(
    "body *:not(input, select, option)",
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

async function seriousBarriers(page) {
  const { violations } = await page.evaluate(`${axe.source}; axe.run()`);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => [id, nodes[0].html]);
}

/** Leaves a screenshot in .tools/screenshots/. */
export async function inspect(page, name) {
  await page.screenshot({ path: `.tools/screenshots/${name}.png`, fullPage: true });
  expect(await overflowing(page)).toEqual([]);
  expect(await seriousBarriers(page)).toEqual([]);
}
