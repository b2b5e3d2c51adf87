// What jwt_authn demands of a call: the requirement that its route names, or else that of the first rule that matches.
import { type Call, reachedBy } from "./calls.js";
import type { Field } from "./field.js";
import { Lookup } from "./lookup.js";
import type { Filter, Matching, Route } from "./model.js";

/** A provider that may verify the token, and the audiences that it then accepts. With none, it accepts any. */
export interface Verifier {
  readonly provider: Field;
  readonly audiences: readonly string[];
}

/** One filter's part in one call. */
export interface Demand {
  readonly filter: Filter;
  /** One for each rule that may apply. One with no verifier lets the call pass without a token, on purpose. */
  readonly requirements: readonly (readonly Verifier[])[];
}

interface Rule extends Matching {
  readonly requirement: Field;
}

function verifiersOf({ config }: Filter, requirement: Field): Verifier[] {
  // A map, because YAML aliases can form a cycle.
  const parts = new Map([[requirement.identity, requirement]]);
  for (const part of parts.values()) {
    const nested = part.get("requires_any.requirements").or(part.get("requires_all.requirements"));
    for (const each of nested.items) parts.set(each.identity, each);
  }
  return [...parts.values()].flatMap((part) =>
    part
      .get("provider_and_audiences.provider_name")
      .or(part.get("provider_name"))
      .texts.map((name) => {
        const provider = config.get("providers").entry(name).as("provider", name);
        return {
          provider,
          audiences: part.get("provider_and_audiences.audiences").or(provider.get("audiences")).texts,
        };
      }),
  );
}

/** The requirement of a rule, or of a route's settings. */
function requirementOf({ config }: Filter, owner: Field): Field {
  const name = owner.get("requirement_name").text;
  return name === undefined ? owner.get("requires") : config.get("requirement_map").entry(name);
}

const lookups = new WeakMap<Field, Lookup<Rule>>();

function rulesOf(filter: Filter): Lookup<Rule> {
  const asRule = (rule: Field): Rule => ({ match: rule.get("match"), requirement: requirementOf(filter, rule) });
  const lookup = lookups.get(filter.config) ?? new Lookup(filter.config.get("rules").items.map(asRule));
  lookups.set(filter.config, lookup);
  return lookup;
}

export function demandsOn({ target, path }: Call, route: Route): Demand[] {
  return route.filters
    .filter(({ type }) => type === "JwtAuthentication")
    .map((filter) => {
      const [own] = filter.overrides;
      const requirements = own
        ? [requirementOf(filter, own)]
        : reachedBy(target, rulesOf(filter).taking(path, target.name)).map(({ requirement }) => requirement);
      return { filter, requirements: requirements.map((each) => verifiersOf(filter, each)) };
    });
}
