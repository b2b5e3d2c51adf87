import { expect, test } from "vitest";
import { recipe } from "../harness/recipes.js";
import { allowedAtEachStart } from "../support/compiled-limits.js";
import { expectLimits } from "../support/rate-limits.js";
import { startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

const PER_CALLER = "120, tokens_per_fill: 120, fill_interval: 60s";
const lasting = (calls) => `${calls}, tokens_per_fill: 1, fill_interval: 3600s`;

test("local-rate-limit counts by agent, by tool and by caller", async () => {
  const signer = await startSigner();
  const limits = recipe("local-rate-limit", {
    "600, tokens_per_fill: 600, fill_interval: 60s": lasting(40),
    [PER_CALLER]: lasting(3),
  });
  await expectLimits(await startStack({ recipes: [signer.recipe(), limits, recipe("denials")] }), signer);
});

test("with its limit for one server switched on, the lower of two limits holds at every start of Envoy", async () => {
  const signer = await startSigner();
  const limits = recipe("local-rate-limit", {
    "        # - ": "        - ",
    "        #   ": "          ",
    "30, tokens_per_fill: 30, fill_interval: 60s": lasting(3),
    [PER_CALLER]: lasting(35),
  });
  const stack = await startStack({ recipes: [signer.recipe(), limits] });
  expect(await allowedAtEachStart(stack, signer, "/mcp/control-plane")).toEqual(new Set([3]));
});
