import type { Access, Config, NameSet } from "../config/config.js";
import { ITEM_NAME, itemLabel, OTHER } from "../contract/names.js";
import { key } from "../envelope/keys.js";
import type { Member } from "../envelope/member.js";
import { atOnce } from "../envelope/sliced.js";
import type { Headers } from "../extproc/exchange.js";
import { mcpError } from "../mcp/errors.js";
import { MCP_METHOD_BY_VERB, MCP_METHODS, type McpMethod } from "../mcp/methods.js";
import { nameHeaderSays } from "../mcp/name-header.js";
import { TASK_KEYS_OF_PARAMS, TASK_KEYS_OF_RESULT, taskNamesIn } from "../mcp/task-names.js";
import { mcpVersion } from "../mcp/versions.js";
import type { Place } from "../routing/place.js";
import { unlistedLabel } from "../routing/unlisted.js";
import { asNote, type Call, type Finding } from "./call.js";
import {
  ambiguousKey,
  envelopeKeys,
  envelopeRefusal,
  readMethod,
  readName,
  readObject,
  withoutBody,
} from "./json-body.js";
import { unlistedRefusal } from "./names.js";
import { type LabelRefusal, refuse } from "./refusal.js";
import { verbOf } from "./verb.js";

export const ENVELOPE_KEYS = envelopeKeys([key("name"), key("uri"), ...TASK_KEYS_OF_PARAMS], TASK_KEYS_OF_RESULT);
const ITEM_LABELS = { tool: "mcp_toolname", prompt: "mcp_promptname" } as const;
const NOTHING_LISTED: ReadonlyMap<string, Access> = new Map();

const NO_NAME = refuse("invalid_request", 'This method needs a "params.name" that is a string.');
const METHOD_MISMATCH = refuse(
  "header_mismatch",
  "Mcp-Method differs from the body. Make them equal, or drop the header.",
);
const NAME_MISMATCH = refuse("header_mismatch", "Mcp-Name differs from the body. Make them equal, or drop the header.");

export function mcpCall(config: Config, place: Place, headers: Headers): Call {
  const verb = verbOf(headers);
  const version = mcpVersion(headers.get("mcp-protocol-version"));
  return {
    unread: { mcp_servername: place.name, mcp_method: OTHER, mcp_version: version, mcp_access: "write" },
    read: (body) =>
      verb === "POST"
        ? readObject(body, ENVELOPE_KEYS, (root) =>
            withTaskNote(root, config, readEnvelope(root, config, place, headers)),
          )
        : atOnce(withoutBody(body, readVerb(verb))),
    errorBody: (failure, id) => mcpError(version, failure, id),
  };
}

function readVerb(verb: string): Finding {
  const method = MCP_METHOD_BY_VERB.get(verb);
  return method ? { labels: { mcp_method: method, mcp_access: "read" } } : { notes: { raw_method: asNote(verb) } };
}

/** Spares the gate the reading of most bodies. */
function withTaskNote(root: Member, { gate }: Config, finding: Finding): Finding {
  if (!gate || finding.refusal) return finding;
  const { direct, related, asksForTask } = taskNamesIn(root);
  if (asksForTask || direct.length + related.length > 0) return finding;
  return { labels: finding.labels, notes: Object.assign({ mcp_task: "none" }, finding.notes) };
}

/** An error may lack its id, when the client could not read the server's request. */
function isReply(root: Member): boolean {
  const has = (name: string): boolean => root.get(name)?.folded === false;
  return has("error") || (has("result") && has("id"));
}

function readEnvelope(root: Member, config: Config, place: Place, headers: Headers): Finding {
  const broken = envelopeRefusal(root);
  if (broken) return { refusal: broken };
  const claimed = headers.get("mcp-method")?.trim();
  if (isReply(root)) {
    const refusal = claimed === undefined ? undefined : METHOD_MISMATCH;
    return { labels: { mcp_method: "response", mcp_access: "read" }, refusal };
  }
  const method = readMethod(root);
  if (typeof method !== "string") return { refusal: method };
  const mismatch = claimed === undefined || claimed === method ? undefined : METHOD_MISMATCH;

  const known = MCP_METHODS.get(method);
  if (!known) {
    return config.mcp.extensions.has(method)
      ? { labels: { mcp_method: method }, refusal: mismatch }
      : { notes: { raw_method: asNote(method) }, refusal: mismatch };
  }
  const subject = readSubject(root, known);
  if (typeof subject === "object") return { refusal: subject };
  const about = describeSubject(known, subject, config, place);
  return {
    labels: { mcp_method: method, mcp_access: known.access, ...about.labels },
    notes: about.notes,
    refusal: mismatch ?? nameMismatch(known, subject, headers.get("mcp-name")?.trim()) ?? about.refusal,
  };
}

function readSubject(root: Member, { subject, names }: McpMethod): string | undefined | LabelRefusal {
  const member = subject && root.get("params")?.get(subject);
  if (member?.ambiguous) return ambiguousKey(`params.${subject}`);
  return names ? readName(member, names, NO_NAME) : member?.string();
}

function nameMismatch(
  method: McpMethod,
  subject: string | undefined,
  header: string | undefined,
): LabelRefusal | undefined {
  if (!method.mirrored || header === undefined) return undefined;
  return subject !== undefined && nameHeaderSays(header, subject) ? undefined : NAME_MISMATCH;
}

function describeSubject(method: McpMethod, subject: string | undefined, config: Config, place: Place): Finding {
  if (subject === undefined) return {};
  // A query can hold a credential.
  if (method.subject === "uri") return { notes: { mcp_resource: asNote(subject.split(/[?#]/, 1).join("")) } };
  if (!method.names) return {};

  // An unlisted server's tools and prompts follow the `unlisted` rule for servers. Otherwise a client could put any
  // name into a label by making up a server.
  const items: NameSet<Access> = place.target?.[method.names] ?? {
    listed: NOTHING_LISTED,
    unlisted: config.mcp.targets.unlisted,
  };
  const label = ITEM_LABELS[method.names];
  const listedAs = itemLabel(subject);
  const access = items.listed.get(listedAs);
  if (access) return { labels: { [label]: listedAs, mcp_access: access } };
  const name = unlistedLabel(items, subject, ITEM_NAME);
  return {
    labels: { [label]: name },
    notes: name === OTHER && place.name !== OTHER ? { raw_name: asNote(subject) } : undefined,
    refusal: unlistedRefusal(items, method.names),
  };
}
