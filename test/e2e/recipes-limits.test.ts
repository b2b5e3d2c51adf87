import { test } from "vitest";
import { recipe } from "../harness/recipes.js";
import { expectLimits } from "../support/rate-limits.js";
import { startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

test("local-rate-limit counts by agent, by tool and by caller", async () => {
  const signer = await startSigner();
  const limits = recipe("local-rate-limit", {
    "600, tokens_per_fill: 600, fill_interval: 60s": "40, tokens_per_fill: 1, fill_interval: 3600s",
    "120, tokens_per_fill: 120, fill_interval: 60s": "3, tokens_per_fill: 1, fill_interval: 3600s",
  });
  await expectLimits(await startStack({ recipes: [signer.recipe(), limits, recipe("denials")] }), signer);
});
