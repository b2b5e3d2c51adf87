// Envoy's own rate-limit service, on a real Redis.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freeAddress, Program, ROOT, scratchPath, until } from "../harness/processes.js";
import { pointedAt, recipe } from "../harness/recipes.js";
import { rpc } from "../support/http.js";
import { expectLimits } from "../support/rate-limits.js";
import { startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

async function startRateLimitService() {
  const socket = scratchPath("redis.sock");
  const redis = new Program(join(ROOT, ".tools/redis/bin/redis-server"), [
    "--port",
    "0",
    "--unixsocket",
    socket,
    "--save",
    "",
  ]);
  await redis.wait("Redis was ready", () => /ready to accept/i.test(redis.text));

  const root = scratchPath("ratelimit");
  mkdirSync(join(root, "config"), { recursive: true });
  // Windows start on the clock, so the longest one keeps a count from starting again during the test.
  const limits = readFileSync(join(ROOT, "envoy/ratelimit-service.yaml"), "utf8").replace(/unit: \w+,/g, "unit: year,");
  writeFileSync(join(root, "config/agents.yaml"), limits.replace(": 600", ": 40").replaceAll(": 120", ": 3"));

  const [http, grpc, debug] = (await Promise.all([freeAddress(), freeAddress(), freeAddress()])).map((each) =>
    each.split(":"),
  );
  const service = new Program(join(ROOT, ".tools/ratelimit/service_cmd"), [], {
    ...{
      HOST: http[0],
      PORT: http[1],
      GRPC_HOST: grpc[0],
      GRPC_PORT: grpc[1],
      DEBUG_HOST: debug[0],
      DEBUG_PORT: debug[1],
    },
    ...{
      REDIS_SOCKET_TYPE: "unix",
      REDIS_URL: socket,
      RUNTIME_ROOT: root,
      RUNTIME_SUBDIRECTORY: "",
      USE_STATSD: "false",
    },
    RUNTIME_WATCH_ROOT: "false",
  });
  await until("the service", () =>
    fetch(`http://${http.join(":")}/healthcheck`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return { service, url: `http://${grpc.join(":")}` };
}

test("global-rate-limit counts by agent, by tool and by caller, and denies while its service is down", async () => {
  const [signer, { service, url }] = await Promise.all([startSigner(), startRateLimitService()]);
  const limits = recipe("global-rate-limit", pointedAt("ratelimit", 8081, url));
  const stack = await startStack({ recipes: [signer.recipe(), limits, recipe("denials")] });
  await expectLimits(stack, signer);

  await service.stop();
  const headers = await signer.bearer("/mcp/control-plane", { sub: "new" });
  expect(await stack.call({ path: "/mcp/control-plane", body: rpc("ping"), headers })).toMatchObject({
    status: 503,
    arrived: undefined,
  });
});
