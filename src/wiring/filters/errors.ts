// Envoy's denials in the caller's own protocol, and `errors: in-band`. Envoy applies the first mapper that matches.
import { type Config, targetsOf } from "../../config/config.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { PROTOCOLS, type Protocol } from "../../contract/names.js";
import type { Reason } from "../../label/refusal.js";
import type { ResponseMapper } from "../envoy-api.js";
import { allOf, anyOf, celFilter, has, isOneOf, noted } from "../errors/cel.js";
import { DENIALS, type Denial, failureOf, type PickedDenial, UNAUTHENTICATED } from "../errors/denials.js";
import { SHAPES, type Shape } from "../errors/shapes.js";
import { commented, type Message } from "../message.js";
import { challengeMappers } from "./challenge.js";
import type { Share } from "./filter.js";

/** A notification, an MCP client's reply and a GET stream await no answer, so a 200 would tell them that all went well. */
const AWAITS_ANSWER: Readonly<Record<Protocol, string>> = {
  a2a: has("rpc_id"),
  mcp: allOf(has("rpc_id"), `${noted("mcp_method")} != 'response'`),
};

/** JSON-RPC answers these even if they have no id that can be read. */
const MALFORMED: readonly Reason[] = ["parse_error", "invalid_request", "batch", "ambiguous_body"];

const AWAITS_REFUSAL: Readonly<Record<Protocol, string>> = {
  a2a: isOneOf("a2a_binding", ["jsonrpc"]),
  // An MCP client finds an answer by its id, so it would wait on after any other 200 without one.
  mcp: anyOf(
    AWAITS_ANSWER.mcp,
    allOf(has("mcp_method"), "request.method == 'POST'", `!${has("rpc_id")}`, isOneOf("reason", MALFORMED)),
  ),
};

/** Waybill's refusals have their reason as their details. A 401 must stay, since it starts OAuth. */
const IS_REFUSAL = allOf(`response.code_details == ${noted("reason")}`, "response.code != 401");

/** Each route says so itself. A list of names in CEL could pass Envoy's limit on the length of an expression. */
const IN_BAND_NOTE = { errors: "in-band" };
const IS_IN_BAND = `xds.route_metadata.filter_metadata.${METADATA_NAMESPACE}.errors == '${IN_BAND_NOTE.errors}'`;

function withBody(content_type: string, inline_string: string): Message {
  return { body_format_override: { content_type, text_format_source: { inline_string } } };
}

function bodyOf(denial: Denial, shape: Shape): Message {
  return withBody(shape.contentType, shape.body(failureOf(denial, shape.protocol)));
}

function denialMappers(denial: PickedDenial, shape: Shape, hasInBand: boolean): ResponseMapper[] {
  const when = allOf(denial.when, shape.when);
  const asHttp = { filter: celFilter(when), ...bodyOf(denial, shape) };
  if (!hasInBand || !shape.answersRpc) return [asHttp];
  const filter = celFilter(allOf(when, IS_IN_BAND, AWAITS_ANSWER[shape.protocol]));
  return [{ ...asHttp, filter, status_code: 200 }, asHttp];
}

function refusalMapper(protocol: Protocol): ResponseMapper {
  return commented("errors: in-band. Waybill's own refusals keep their body.", {
    filter: celFilter(allOf(IS_REFUSAL, IS_IN_BAND, AWAITS_REFUSAL[protocol])),
    status_code: 200,
    ...withBody("application/json", "%LOCAL_REPLY_BODY%"),
  });
}

function mappersFor(config: Config, protocol: Protocol, hasInBand: boolean): ResponseMapper[] {
  const shapes = SHAPES.filter((shape) => shape.protocol === protocol);
  const denials = DENIALS.filter((denial) => denial.isPossible(config));
  return [
    ...(config.auth ? shapes.flatMap((shape) => challengeMappers(shape.when, bodyOf(UNAUTHENTICATED, shape))) : []),
    ...denials.flatMap((denial) => shapes.flatMap((shape) => denialMappers(denial, shape, hasInBand))),
    ...(hasInBand ? [refusalMapper(protocol)] : []),
  ];
}

/** A config with none of `auth`, `limits` and `errors: in-band` leaves Envoy's replies to its recipes. */
export function errorReplies(config: Config): Share | undefined {
  const hasInBand = [config, ...targetsOf(config)].some(({ errors }) => errors === "in-band");
  if (!config.auth && config.limits.length === 0 && !hasInBand) return undefined;
  const protocols = PROTOCOLS.filter((protocol) => config[protocol].enabled);
  return {
    notesOn: ({ owner, outOfScope }) =>
      !outOfScope && (owner ?? config).errors === "in-band" ? IN_BAND_NOTE : undefined,
    replyMappers: protocols.flatMap((protocol) => mappersFor(config, protocol, hasInBand)),
  };
}
