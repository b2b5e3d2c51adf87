import { a2aError } from "../a2a/errors.js";
import { A2A_JSONRPC_METHODS, A2A_READS, type A2aVersion, a2aVersion, statedVersion } from "../a2a/methods.js";
import { type A2aBinding, routesFor, unknownRpc } from "../a2a/routes.js";
import type { Config } from "../config/config.js";
import { OTHER } from "../contract/names.js";
import { key } from "../envelope/keys.js";
import type { Member } from "../envelope/member.js";
import { atOnce, type Sliced } from "../envelope/sliced.js";
import type { Headers } from "../extproc/exchange.js";
import type { Place } from "../routing/place.js";
import { asNote, type Call, type Finding } from "./call.js";
import { EMPTY_BODY, envelopeKeys, envelopeRefusal, readMethod, readObject, withoutBody } from "./json-body.js";
import { refuse } from "./refusal.js";
import { verbOf } from "./verb.js";

const ENVELOPE_KEYS = envelopeKeys();
const REST_KEYS = key("", key("jsonrpc"));
const GRPC_PREFIX_BYTES = 5;

// Some JSON-RPC servers answer at every path, so a body must prove that it is what its path says.
const ENVELOPE_ON_REST_PATH = refuse(
  "ambiguous_body",
  'This is a REST path, but the body has a "jsonrpc" key. Remove the envelope, or post it to the JSON-RPC path.',
);
const BAD_FRAME = refuse("parse_error", "This is a gRPC path, so the body must be exactly one gRPC message frame.");

/** What the verb and path say. */
interface Intent {
  readonly binding: A2aBinding;
  readonly finding: Finding;
  readonly version?: A2aVersion | undefined;
  readonly bodyOptional?: boolean | undefined;
}

function named(method: string | undefined, spelt: string): Finding {
  if (method === undefined) return { notes: { raw_method: asNote(spelt) } };
  return { labels: { a2a_method: method, a2a_access: A2A_READS.has(method) ? "read" : "write" } };
}

function intentOf(verb: string, rest: string, extensions: ReadonlySet<string>): Intent {
  if (verb === "OPTIONS") return { binding: "none", finding: named("none", verb) };
  const [route] = routesFor(verb, rest, "exact");
  if (route) return { ...route, finding: named(route.method, verb) };
  if (verb !== "POST") return { binding: "none", finding: named(undefined, verb) };
  const unknown = unknownRpc(rest);
  if (!unknown) return { binding: "jsonrpc", finding: {} };
  const { rpc, version } = unknown;
  return { binding: "grpc", version, finding: named(extensions.has(rpc) ? rpc : undefined, rpc) };
}

function readEnvelope(root: Member, extensions: ReadonlySet<string>): Finding {
  const method = envelopeRefusal(root) ?? readMethod(root);
  if (typeof method !== "string") return { refusal: method };
  return named(A2A_JSONRPC_METHODS.get(method) ?? (extensions.has(method) ? method : undefined), method);
}

/** Every A2A rpc takes one message: a compression flag, a length, and that many bytes. */
function isOneFrame(body: Uint8Array): boolean {
  if (body.length < GRPC_PREFIX_BYTES) return false;
  const prefix = new DataView(body.buffer, body.byteOffset, GRPC_PREFIX_BYTES);
  return prefix.getUint8(0) <= 1 && prefix.getUint32(1) === body.length - GRPC_PREFIX_BYTES;
}

function readPost(
  body: Uint8Array,
  { binding, finding, bodyOptional }: Intent,
  extensions: ReadonlySet<string>,
): Sliced<Finding> {
  if (body.length === 0) return atOnce(bodyOptional ? finding : { refusal: EMPTY_BODY });
  if (binding === "grpc") return atOnce(isOneFrame(body) ? finding : { refusal: BAD_FRAME });
  if (binding === "jsonrpc") return readObject(body, ENVELOPE_KEYS, (root) => readEnvelope(root, extensions));
  return readObject(body, REST_KEYS, (root) => (root.get("jsonrpc") ? { refusal: ENVELOPE_ON_REST_PATH } : finding));
}

export function a2aCall(config: Config, place: Place, headers: Headers): Call {
  const { extensions } = config.a2a;
  const verb = verbOf(headers);
  const intent = intentOf(verb, place.rest, extensions);
  const { binding, finding } = intent;
  const version = intent.version ?? a2aVersion(statedVersion(headers.get("a2a-version"), headers.get(":path") ?? ""));
  return {
    unread: {
      a2a_agent: place.name,
      a2a_method: OTHER,
      a2a_binding: binding,
      a2a_version: version,
      a2a_access: "write",
    },
    read: (body) => (verb === "POST" ? readPost(body, intent, extensions) : atOnce(withoutBody(body, finding))),
    errorBody: (failure, id) => a2aError(binding, version, failure, id),
  };
}
