// The messages of Envoy's API that pass between the filters, the plan and the renderers, with the fields that we use.
import type { Message } from "./message.js";

export const MANAGER_FILTER = "envoy.filters.network.http_connection_manager";
export const MANAGER_TYPE = "extensions.filters.network.http_connection_manager.v3.HttpConnectionManager";

export function typeUrl(name: string): string {
  return `type.googleapis.com/envoy.${name}`;
}

/** A message that says what it is, such as a `typed_config`. */
export type Typed = Message & { readonly "@type": string };

export function typed<T extends Message>(type: string, fields: T): T & Typed {
  return { "@type": typeUrl(type), ...fields };
}

export type HttpFilter = { readonly name: string; readonly disabled?: boolean; readonly typed_config: Typed };

/** A route's `typed_per_filter_config`, by filter name. */
export type FilterConfigs = Readonly<Record<string, Typed>>;

const FILTER_CONFIG = "config.route.v3.FilterConfig";
/** These two switch any filter for one route. */
export const TURNED_OFF = typed(FILTER_CONFIG, { disabled: true });
export const TURNED_ON = typed(FILTER_CONFIG, { config: {} });

/** `authority` is for a cluster whose name is not a valid host. */
export type EnvoyGrpc = { readonly cluster_name: string; readonly authority?: string };

/** Headers to add, each in place of any of the same name. The values are format strings. */
export function overwriting(headers: Readonly<Record<string, string>>): Message[] {
  return Object.entries(headers).map(([key, value]) => ({
    header: { key, value },
    append_action: "OVERWRITE_IF_EXISTS_OR_ADD",
  }));
}

/** The format string of each field of an access log's line. */
export type LogFields = Readonly<Record<string, string>>;

/** Rewrites those of Envoy's own replies that `filter` picks. */
export type ResponseMapper = Message & { readonly filter: Message };

export type StringMatcher =
  { readonly exact: string } | { readonly prefix: string } | { readonly safe_regex: { readonly regex: string } };

export type ValueMatcher =
  | { readonly string_match: StringMatcher }
  | { readonly double_match: { readonly exact: number } }
  | { readonly bool_match: boolean }
  | { readonly present_match: true }
  | { readonly list_match: { readonly one_of: ValueMatcher } }
  | { readonly or_match: { readonly value_matchers: readonly ValueMatcher[] } };

export type MetadataMatcher = {
  readonly filter: string;
  readonly path: readonly { readonly key: string }[];
  readonly value: ValueMatcher;
};

export type Permission =
  | { readonly any: true }
  | { readonly url_path: { readonly path: StringMatcher } }
  | { readonly header: { readonly name: string; readonly string_match: StringMatcher } }
  | { readonly not_rule: Permission }
  | { readonly and_rules: { readonly rules: readonly Permission[] } }
  | { readonly or_rules: { readonly rules: readonly Permission[] } };

export type Principal =
  | { readonly any: true }
  | { readonly metadata: MetadataMatcher }
  | { readonly sourced_metadata: { readonly metadata_matcher: MetadataMatcher } }
  | { readonly not_id: Principal }
  | { readonly and_ids: { readonly ids: readonly Principal[] } }
  | { readonly or_ids: { readonly ids: readonly Principal[] } };

export type RbacPolicy = {
  readonly permissions: readonly Permission[];
  readonly principals: readonly Principal[];
  /** The syntax tree of a CEL expression. */
  readonly condition?: Message;
};
