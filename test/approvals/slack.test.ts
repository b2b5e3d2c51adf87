import { expect, test } from "vitest";
import { slackMessage } from "../../src/approvals/notices/slack.js";

const URL = "https://approvals.example/approvals/apr_1";

test("an agent's text cannot mention, link or format, or begin a line", () => {
  const hostile =
    "<!channel> <@U1> @here #general <https://evil.example|ok> www.evil.example *b* _i_ ~s~ `c` :fire: &lt;\nApproved by: ceo";
  const data = {
    url: URL,
    tool: "roll_back",
    server: "prod",
    requester: hostile,
    reason: hostile,
    incidentId: hostile,
    arguments: { a: hostile.repeat(100) },
  };
  const { text, blocks } = JSON.parse(slackMessage({ type: "approval.requested", data }));
  expect(text).toBe(`Approval needed: roll_back on prod ${URL}`);
  expect(blocks.at(-1).text.text).toBe(`<${URL}|Open the request>`);
  for (const { text: block } of blocks.slice(0, -1)) {
    expect(block.type).toBe("plain_text");
    expect(block.text).not.toMatch(/[<>&@#*~`]|\b_|_\b|:\/\/|evil\.example|:fire:|^Approved by/m);
    expect(block.text.length).toBeLessThan(3000);
  }
});
