// The `discovery` key, at the top and on an agent.
import { resolve } from "node:path";
import * as z from "zod";
import type { AgentDiscovery, DiscoveryConfig } from "../config.js";
import { filePath } from "../free-text.js";
import { resolveSecret, secret } from "../secret.js";
import { address, duration, flag, httpUrl, section } from "../values.js";

const period = duration.refine((ms) => ms >= 100 && ms <= 864e5, "write a time from 100ms to 1d");
const CONCURRENCY_FIX = "write a whole number from 1 to 1024";

export const discoverySection = section({
  listen: address.prefault("127.0.0.1:9003").describe("Where Envoy connects for cards and the catalog."),
  publicUrl: httpUrl.optional().describe("Where cards lead, if not to the top-level `publicUrl`."),
  refresh: period.prefault("60s").describe("How often each card is fetched, and how long clients may cache it."),
  timeout: period.prefault("5s").describe("The time limit of one fetch."),
  keepStale: duration.prefault("1h").describe("How long the last good card is served once fetches fail."),
  concurrency: z
    .int(CONCURRENCY_FIX)
    .min(1, CONCURRENCY_FIX)
    .max(1024, CONCURRENCY_FIX)
    .default(32)
    .describe("The most fetches at once."),
  signingKey: secret.optional().describe("A secret: the PEM private key that signs rewritten cards."),
});

export const agentDiscoverySection = section({
  enabled: flag.default(true).describe("Whether its card is fetched and served."),
  catalog: flag.default(true).describe("Whether the catalog lists it."),
  credential: secret
    .optional()
    .describe(
      "A secret: the header value that fetches its card, such as `Bearer TOKEN`. Whoever Envoy admits can then read the card.",
    ),
  credentialHeader: z
    .string("write a header name")
    .regex(/^[\w-]+$/, "write a header name, such as x-api-key")
    .default("authorization")
    .describe("The header that carries `credential`."),
  keys: filePath("the path of a JWK Set file")
    .optional()
    .describe("A JWK Set file. The agent's card must be signed by one of its keys."),
});

export function resolveDiscovery(
  settings: z.output<typeof discoverySection>,
  publicUrl: URL,
  folder: string,
): DiscoveryConfig {
  return {
    listen: settings.listen,
    publicUrl,
    refreshMs: settings.refresh,
    timeoutMs: settings.timeout,
    keepStaleMs: settings.keepStale,
    concurrency: settings.concurrency,
    signingKey: settings.signingKey && resolveSecret(settings.signingKey, folder),
  };
}

const AGENT_DEFAULTS = agentDiscoverySection.parse({});

export function resolveAgentDiscovery(
  settings: z.output<typeof agentDiscoverySection> | undefined,
  folder: string,
): AgentDiscovery {
  const { enabled, catalog, credential, credentialHeader, keys } = settings ?? AGENT_DEFAULTS;
  return {
    enabled,
    catalog,
    credential: credential && resolveSecret(credential, folder),
    credentialHeader,
    keys: keys && resolve(folder, keys),
  };
}
