// Headers, metadata keys and names that no request ever has. Envoy loads such a rule, and it never matches.
import { A2A_JSONRPC_METHODS } from "../../a2a/methods.js";
import { A2A_OWN_HEADERS, GATE_HEADERS, LABEL_HEADERS, RESERVED_HEADER } from "../../contract/labels.js";
import { GATE_NOTES, LABEL_NOTES, METADATA_NAMESPACE, RULE_NOTE } from "../../contract/metadata.js";
import { OTHER } from "../../contract/names.js";
import { LABEL_PROCESSOR } from "../../contract/processors.js";
import { LABELS } from "../label-use.js";
import { labelValues } from "../label-values.js";
import type { Spot } from "../model.js";
import { labelOf } from "../reference.js";
import type { Survey } from "../survey.js";
import { type Check, suggester } from "./check.js";

/** The name with one letter dropped, doubled or swapped with the next. A changed letter could be another's name. */
function slipsOf(name: string): string[] {
  return [...name].flatMap((letter, index) => {
    const before = name.slice(0, index);
    const after = name.slice(index + 1);
    return [before + after, before + letter + letter + after, before + after.slice(0, 1) + letter + after.slice(1)];
  });
}

const REAL_HEADERS = new Set([
  ...LABELS,
  ...Object.values(GATE_HEADERS),
  ...A2A_OWN_HEADERS,
  ...LABEL_PROCESSOR.judgedHeaders,
]);
/** These lack the reserved prefix, so a client can even send them. */
const NEAR_LABELS = new Set(
  Object.entries(LABEL_HEADERS).flatMap(([key, header]) => [key, header.replace("x-", ""), ...slipsOf(header)]),
);
const METADATA_KEYS = new Set([...Object.keys(LABEL_HEADERS), ...LABEL_NOTES, ...GATE_NOTES, RULE_NOTE]);
const NEAR_NAMESPACES = new Set([...slipsOf(METADATA_NAMESPACE), "envoy.filters.http.ext_proc"]);

function unknownHeaders({ mentions, config }: Survey): Spot[] {
  const suggest = suggester();
  const exists = (name: string): boolean =>
    REAL_HEADERS.has(name) || config.keepHeaders.has(name) || mentions.written.has(name);
  return mentions.read
    .filter(({ namespace, key }) => namespace === undefined && (RESERVED_HEADER.test(key) || NEAR_LABELS.has(key)))
    .filter(({ key }) => !exists(key))
    .map(({ where, key }) => ({ where, setting: `header ${JSON.stringify(key)}`, suggestion: suggest(key, LABELS) }));
}

function unknownMetadata({ mentions }: Survey): Spot[] {
  const suggest = suggester();
  return mentions.read.flatMap(({ where, namespace, key }): Spot[] => {
    if (namespace === undefined) return [];
    const spot = (suggestion: string | undefined): Spot[] => [
      { where, setting: `metadata ${JSON.stringify(`${namespace}:${key}`)}`, suggestion },
    ];
    if (namespace === METADATA_NAMESPACE) {
      return METADATA_KEYS.has(key) || mentions.written.has(key) ? [] : spot(suggest(key, METADATA_KEYS));
    }
    const isNear = NEAR_NAMESPACES.has(namespace.toLowerCase()) && Object.hasOwn(LABEL_HEADERS, key);
    return isNear ? spot(`did you mean ${METADATA_NAMESPACE}:${key}?`) : [];
  });
}

function unlistedNames({ mentions, config, knowsScope }: Survey): Spot[] {
  const suggest = suggester();
  const valuesOf = labelValues(knowsScope ? config : undefined);
  return mentions.read.flatMap((mention) => {
    const label = labelOf(mention);
    const known = label && valuesOf(label, mention.server);
    if (!known) return [];
    const unlisted = mention.values.filter((value) => !known.names.has(value) && !known.alsoAccepts?.includes(value));
    return unlisted.map((value) => {
      const newer = label === "a2a_method" ? A2A_JSONRPC_METHODS.get(value) : undefined;
      return {
        where: mention.where,
        setting: `${mention.key}: ${JSON.stringify(value)} is not ${known.what}`,
        suggestion: newer ? `did you mean ${newer}?` : suggest(value, known.names.keys()),
      };
    });
  });
}

export const SPELLING_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "unknown_label",
    harm: "Waybill never sets this header. A rule that should stop or count a call misses it, and a log lacks it.",
    fix: "Write a label's header. If clients send this one, list it under keepHeaders and pass --config.",
    find: unknownHeaders,
  },
  {
    level: "error",
    code: "unknown_metadata",
    harm: "Waybill never writes this key. A rule that should stop or count a call misses it, and a log lacks it.",
    fix: `Write the key of a label or a note, in the namespace ${METADATA_NAMESPACE}.`,
    find: unknownMetadata,
  },
  {
    level: "error",
    code: "unlisted_name",
    harm: `No request has this label, since an unlisted name becomes ${OTHER}. The rule allows, stops or counts nothing by it.`,
    fix: "Correct the name, list it in Waybill's config, or remove it from Envoy's.",
    find: unlistedNames,
  },
];
