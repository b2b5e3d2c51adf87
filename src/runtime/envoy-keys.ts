// The keys that are compiled into Envoy's config. A reload of Waybill does not bring a change of them to Envoy.
import { isDeepStrictEqual } from "node:util";
import { type Config, type Target, targetsOf } from "../config/config.js";
import { keyOf } from "../config/problems.js";

/** For each name that has the setting. */
function byName(config: Config, settingOf: (target: Target) => unknown): Map<string, unknown> {
  const settings = targetsOf(config).map((target) => [keyOf(target).join("."), settingOf(target)] as const);
  return new Map(settings.filter(([, setting]) => setting));
}

/** What Envoy knows of each key. The gate alone judges conditions, and makes an exchange. */
const COMPILED: Readonly<Record<string, (config: Config) => unknown>> = {
  publicUrl: ({ auth, publicUrl }) => auth && publicUrl?.href,
  auth: ({ auth }) => auth && { ...auth, jwks: String(auth.jwks) },
  access: ({ access }) =>
    access?.map(({ name, who, grants }) => ({
      name,
      who,
      a2a: grants.a2a,
      mcp: new Map(
        [...grants.mcp].map(([server, grant]) => [server, { ...grant, tools: new Set(grant.tools.keys()) }]),
      ),
    })),
  limits: ({ limits }) => limits,
  rateLimitService: ({ rateLimitService }) => rateLimitService,
  errors: (config) => [config.errors, byName(config, ({ errors }) => errors !== config.errors)],
  credential: (config) =>
    byName(config, ({ credential }) => (credential?.kind === "key" ? credential : credential?.kind)),
  "approvals.signIn": ({ approvals }) => approvals?.signIn?.origin.hostname,
  forwardToken: (config) => byName(config, ({ forwardToken }) => config.auth && forwardToken),
};

export function changedForEnvoy(running: Config, next: Config): string[] {
  return Object.entries(COMPILED)
    .filter(([, compiled]) => !isDeepStrictEqual(compiled(running), compiled(next)))
    .map(([key]) => key);
}
