// Which tokens are good for an agent or server under `auth`. Envoy and the gate both go by this.
import { type Config, isBuiltIn, type Target } from "../config/config.js";
import { locationsOf, urlOf } from "../routing/resources.js";
import { approvalsMcpAudiences } from "./approvals-audiences.js";

/** A token is good if it names any of these. `target` is undefined for a name that the config does not list. */
export function audiencesOf(config: Config, target: Target | undefined): string[] {
  const { auth, publicUrl } = config;
  if (target && isBuiltIn(config, target)) return approvalsMcpAudiences(config);
  if (auth?.audience !== undefined) return [auth.audience];
  return target && publicUrl ? locationsOf(config, target).map((location) => urlOf(publicUrl, location)) : [];
}

/** Envoy compares audiences without an HTTP scheme and a final slash. */
const comparable = (audience: string): string => audience.replace(/^https?:\/\/|\/$/g, "");

/** Whether Envoy would find one of `audiences` in a token whose `aud` claim is this. */
export function namesAudience(aud: unknown, audiences: readonly string[]): boolean {
  const accepted = audiences.map(comparable);
  return [aud].flat().some((each) => typeof each === "string" && accepted.includes(comparable(each)));
}
