// The keys that only a plain Envoy gets compiled. Wiring that left one out would be a policy that is silently off.
import { InputError } from "../../base/errors.js";
import { type Config, type Target, targetsOf } from "../../config/config.js";
import { keyOf } from "../../config/problems.js";

type Unsupported<Subject> = readonly [key: string, isSet: (subject: Subject) => boolean, instead: string];

const TOP: readonly Unsupported<Config>[] = [
  ["auth", ({ auth }) => auth !== undefined, "check tokens with the platform's own policy"],
  ["access", ({ access }) => access !== undefined, "write the platform's own policy on the labels"],
  ["limits", ({ limits }) => limits.length > 0, "write the platform's own rate limits on the labels"],
  ["rateLimitService", ({ rateLimitService }) => rateLimitService !== undefined, "name the service to the platform"],
  ["errors", ({ errors }) => errors === "in-band", "let clients get HTTP statuses"],
  ["approvals.signIn", ({ approvals }) => approvals?.signIn !== undefined, "sign approvers in with the platform"],
];

function ofNames(config: Config): Unsupported<Target>[] {
  return [
    ["url", ({ url }) => Boolean(url?.search), "write the url without its query"],
    ["credential", ({ credential }) => credential !== undefined, "have the platform add the backend's key"],
    ["errors", ({ errors }) => errors === "in-band" && errors !== config.errors, "let clients get HTTP statuses"],
  ];
}

/** Throws an `InputError` with a line for each such key. `platform` is its name, for the message. */
export function refuseUnsupportedKeys(config: Config, platform: string): void {
  const linesFor = <Subject>(table: readonly Unsupported<Subject>[], parent: readonly string[], subject: Subject) =>
    table
      .filter(([, isSet]) => isSet(subject))
      .map(
        ([key, , instead]) => `${[...parent, key].join(".")}: not compiled for ${platform}; remove it, and ${instead}`,
      );
  const lines = [
    ...linesFor(TOP, [], config),
    ...targetsOf(config).flatMap((target) => linesFor(ofNames(config), keyOf(target), target)),
  ];
  if (lines.length === 0) return;
  throw new InputError(
    [...lines, "docs/kubernetes.md has example policies. With --for envoy, every key works."].join("\n"),
  );
}
