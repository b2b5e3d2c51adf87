// A running Envoy rewrites its config when it dumps it. The doctor must see through that, and still see a real change.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { scratchFile, scratchPath } from "../harness/processes.js";
import { startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";
import { doctor, policySettings } from "./parts.js";

const signer = await startSigner();

test.each([
  ["enforcing", {}],
  ["large enough for a tree of routes", {}, 60],
  [
    "observing, with a key file and a rate-limit service",
    {
      auth: { issuer: signer.url, jwks: scratchFile("keys.json", signer.keys), mode: "observe" },
      rateLimitService: "127.0.0.1:1",
    },
  ],
])("an Envoy that is %s fits its own config only", async (_, extra, moreServers = 0) => {
  function config(backend) {
    const settings = policySettings(backend, signer.url);
    for (let index = 0; index < moreServers; index++) {
      settings.mcp.servers[`files${index}`] = { url: `${backend.url}/more${index}`, tools: [] };
    }
    return { ...settings, store: scratchPath("waybill.db"), ...extra };
  }
  const stack = await startStack({ config });
  expect(stack.bootstrap.includes("prefix_match_map")).toBe(moreServers > 0);
  expect(await doctor(stack)).toEqual({ exit: 0, errors: [], warnings: [] });

  const newer = parse(readFileSync(stack.configFile, "utf8"));
  newer.auth.audience = "gateway";
  newer.access.support.mcp.files = "write";
  newer.limits[1].rate = "1/h";
  newer.mcp.servers.hosted.forwardToken = false;
  expect(await doctor({ ...stack, configFile: scratchFile("newer.yaml", stringify(newer)) })).toMatchObject({
    exit: 1,
    errors: ["auth_differs", "access_differs", "limits_differ", "credential_differs"],
  });
  await stack.stop();
});
