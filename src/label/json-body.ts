import { MAX_ID_BYTES } from "../envelope/error-reply.js";
import { type Key, key } from "../envelope/keys.js";
import type { Member } from "../envelope/member.js";
import { type Fault, scan } from "../envelope/scan.js";
import type { Sliced } from "../envelope/sliced.js";
import { MAX_DEPTH } from "../envelope/stepper.js";
import type { Finding } from "./call.js";
import { type LabelRefusal, refuse } from "./refusal.js";

const MAX_NAME_BYTES = 8 * 1024;
/** `\u0041` is the longest way to write one byte. */
const MAX_ESCAPE_GROWTH = 6;

export const EMPTY_BODY = refuse("parse_error", "The POST has no body. Send one request in it.");
const UNEXPECTED_BODY = refuse("invalid_request", "Only a POST may have a body. Remove the body, or use POST.");
const BATCH = refuse("batch", "One set of labels cannot describe a batch. Send each request in its own POST.");
const NOT_AN_OBJECT = refuse("invalid_request", "The body must be one JSON object.");
const NOT_VERSION_2 = refuse("invalid_request", 'The request must have "jsonrpc": "2.0".');
const NO_METHOD = refuse("invalid_request", 'The request must have a "method" that is a string.');
const REQUEST_AND_REPLY = refuse(
  "ambiguous_body",
  'The body has "method" beside "result" or "error". Send a request or a reply, not both.',
);

export function ambiguousKey(name: string): LabelRefusal {
  return refuse(
    "ambiguous_body",
    `"${name}" appears twice or in another letter case, and servers disagree on which counts. Send it once, as spelt here.`,
  );
}

function faultRefusal(fault: Fault): LabelRefusal {
  switch (fault.kind) {
    case "encoding":
      return refuse("parse_error", "The body is not valid UTF-8. Encode it as UTF-8.");
    case "syntax":
      return refuse("parse_error", `The body is not valid JSON at byte ${fault.offset}. Send exactly one JSON object.`);
    case "depth":
      return refuse("too_large", `The body nests more than ${MAX_DEPTH} levels deep. Flatten it.`);
  }
}

/** For verbs that take no body: `finding` if the body is empty, and otherwise a refusal. */
export function withoutBody(body: Uint8Array, finding: Finding): Finding {
  return body.length === 0 ? finding : { refusal: UNEXPECTED_BODY };
}

function readableId(root: Member): string | undefined {
  const id = root.get("id");
  if (!id || id.ambiguous || id.end === 0 || id.byteLength > MAX_ID_BYTES) return undefined;
  return id.kind === "string" || id.kind === "number" || id.kind === "null" ? id.json() : undefined;
}

/** Checks that `body` is one JSON object, and has `judge` read the keys that were watched for. */
export function* readObject(body: Uint8Array, watched: Key, judge: (root: Member) => Finding): Sliced<Finding> {
  if (body.length === 0) return { refusal: EMPTY_BODY };
  const { root, fault } = yield* scan(body, watched);
  if (fault && fault.kind !== "depth") return { refusal: faultRefusal(fault) };
  if (!fault && root.kind !== "object") return { refusal: root.kind === "array" ? BATCH : NOT_AN_OBJECT };
  const finding = fault ? { refusal: faultRefusal(fault) } : judge(root);
  const id = readableId(root);
  return id === undefined
    ? finding
    : { labels: finding.labels, refusal: finding.refusal, notes: Object.assign({ rpc_id: id }, finding.notes) };
}

const DECODED_KEYS = ["jsonrpc", "method", "id", "params"];

/** The keys of a JSON-RPC envelope, with the given keys of its `params` and its `result`. */
export function envelopeKeys(inParams: readonly Key[] = [], inResult: readonly Key[] = []): Key {
  const [params, result] = [key("params", ...inParams), key("result", ...inResult)];
  return key("", key("jsonrpc"), key("id"), key("method"), params, result, key("error"));
}

/** What is wrong with a JSON-RPC envelope, whether it holds a request or a reply. */
export function envelopeRefusal(root: Member): LabelRefusal | undefined {
  const doubtful = DECODED_KEYS.find((name) => root.get(name)?.ambiguous);
  if (doubtful) return ambiguousKey(doubtful);
  if (root.get("method") && (root.get("result") || root.get("error"))) return REQUEST_AND_REPLY;
  return shortString(root.get("jsonrpc")) === "2.0" ? undefined : NOT_VERSION_2;
}

function shortString(member: Member | undefined): string | undefined {
  const text = member && member.byteLength - 2 <= MAX_NAME_BYTES * MAX_ESCAPE_GROWTH ? member.string() : undefined;
  return text !== undefined && Buffer.byteLength(text) <= MAX_NAME_BYTES ? text : undefined;
}

/** The name of a method, tool or prompt; `missing` if `member` is no string. */
export function readName(member: Member | undefined, kind: string, missing: LabelRefusal): string | LabelRefusal {
  if (member?.kind !== "string") return missing;
  return shortString(member) ?? refuse("too_large", `The ${kind} name is over ${MAX_NAME_BYTES} bytes. Shorten it.`);
}

export function readMethod(root: Member): string | LabelRefusal {
  return readName(root.get("method"), "method", NO_METHOD);
}
