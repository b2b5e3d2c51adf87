// The `approvals.signIn` key.
import * as z from "zod";
import { isLoopback } from "../../base/address.js";
import { type Config, type SignInConfig, targetsOf } from "../config.js";
import { freeText } from "../free-text.js";
import type { Problem } from "../problems.js";
import { resolveSecret, secret } from "../secret.js";
import { section } from "../values.js";

export const signInSection = section({
  clientId: freeText("the page's client id at the issuer").describe("The page's client id at the issuer."),
  clientSecret: secret.describe("The page's client secret, as `{ env: NAME }` or `{ file: PATH }`."),
  scopes: z.array(freeText("a scope"), "write a list of scopes").default(["openid"]).describe("The scopes to ask for."),
  parameters: z
    .record(z.string(), freeText("a value"), "write a mapping of names to values")
    .optional()
    .describe("Further parameters for the issuer. The default is `resource`, if `approvals.audience` is a URL."),
});

export function resolveSignIn(
  settings: z.output<typeof signInSection>,
  origin: URL,
  audience: string,
  folder: string,
): SignInConfig {
  return {
    clientId: settings.clientId,
    clientSecret: resolveSecret(settings.clientSecret, folder),
    scopes: settings.scopes,
    parameters: settings.parameters ?? (/^https?:/.test(audience) ? { resource: audience } : {}),
    origin,
  };
}

function originProblem(config: Config, { hostname, pathname, protocol }: URL): string | undefined {
  const agentHosts = [
    config.publicUrl?.hostname,
    config.discovery?.publicUrl.hostname,
    ...targetsOf(config).flatMap(({ hosts }) => hosts),
  ];
  if (agentHosts.includes(hostname)) {
    return "an agent under this host name could serve a page that presses an approver's buttons; give approvers a host name of their own";
  }
  if (pathname !== "/") return "with signIn, write it with no path";
  return protocol === "https:" || isLoopback(hostname)
    ? undefined
    : "a sign-in's cookie needs https; write an https:// URL";
}

export function signInProblems(config: Config): Problem[] {
  const { approvals } = config;
  if (!approvals?.signIn) return [];
  const message = originProblem(config, approvals.signIn.origin);
  const problems: Problem[] = message ? [{ path: ["approvals", "publicUrl"], message }] : [];
  if (/^https?:\/\//.test(approvals.issuer) && URL.canParse(approvals.issuer)) return problems;
  return [
    ...problems,
    { path: ["approvals", "signIn"], message: "sign-in finds its endpoints by the issuer; write the issuer's URL" },
  ];
}
