import type { Config } from "../../config/config.js";
import { STRIP_FILTER } from "../../contract/filters.js";
import { RESERVED_HEADER } from "../../contract/labels.js";
import { type StringMatcher, typed } from "../envoy-api.js";
import { commented } from "../message.js";
import type { Platform } from "../platform.js";
import type { Filter } from "./filter.js";

type Mutation =
  | { readonly append: { readonly header: { readonly key: string; readonly value: string } } }
  | { readonly remove: string }
  | { readonly remove_on_match: { readonly key_matcher: StringMatcher } };

const WHY =
  "For routes that are neither MCP nor A2A: strips forged labels with no call to Waybill, and spares keepHeaders.";

const copy = (from: string, to: string): Mutation => ({ append: { header: { key: to, value: `%REQ(${from})%` } } });
const aside = (name: string): string => `kept-${name}`;

/** Envoy's patterns cannot say "except", so kept headers are set aside under other names and put back. */
function mutations(kept: readonly string[]): Mutation[] {
  return [
    ...kept.map((name) => copy(name, aside(name))),
    { remove_on_match: { key_matcher: { safe_regex: { regex: `${RESERVED_HEADER.source}.*` } } } },
    ...kept.flatMap((name) => [copy(aside(name), name), { remove: aside(name) }]),
  ];
}

/** Runs wherever the label filter does not. */
export function stripFilter({ keepHeaders }: Config, { placement }: Platform): Filter {
  return {
    http: commented(WHY, {
      name: STRIP_FILTER,
      disabled: placement.outOfScope.disabled,
      typed_config: typed("extensions.filters.http.header_mutation.v3.HeaderMutation", {
        mutations: { request_mutations: mutations([...keepHeaders]) },
      }),
    }),
    onRoute: placement.outOfScope.onRoute,
  };
}
