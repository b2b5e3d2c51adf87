// The 401 of `auth`, whose WWW-Authenticate header tells a client where to get a token.
import { type Config, fullName, targetsOf } from "../../config/config.js";
import { CHALLENGE_FILTER } from "../../contract/filters.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { PUBLIC_METHODS } from "../../contract/names.js";
import { type Location, locationsOf, metadataOf, urlOf } from "../../routing/resources.js";
import type { Route } from "../../routing/route.js";
import { type HttpFilter, overwriting, type ResponseMapper, typed } from "../envoy-api.js";
import { celFilter } from "../errors/cel.js";
import { luaValue, NAME_OF } from "../lua.js";
import { METHOD_LABELS } from "../matchers.js";
import type { Message } from "../message.js";
import type { Filter, Platform, Share } from "./filter.js";
import { MAKE_PRIVATE } from "./private-script.js";

const CHALLENGE_NOTE = "challenge";

/** Format strings for the challenge: the route has it, or else the filter below has noted it. */
export const ON_ROUTE = `%METADATA(ROUTE:${METADATA_NAMESPACE}:${CHALLENGE_NOTE})%`;
const NOTED = `%DYNAMIC_METADATA(${CHALLENGE_FILTER}:${CHALLENGE_NOTE})%`;

export const challengeFormat = ({ sharesListener }: Platform): string => (sharesListener ? NOTED : ON_ROUTE);

/** CEL. A recipe's own jwt_authn on another route has no labels. */
const TOKEN_REFUSED = `response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.${METADATA_NAMESPACE})`;

/** RFC 6750 names an error only if the request had a token. The first that matches decides. */
const CASES = [
  { condition: 'response.code_details.contains("Jwt_is_missing")', parameters: "" },
  { condition: undefined, parameters: ', error="invalid_token"' },
];

/**
 * Envoy applies only the first mapper that matches, so whoever gives the 401 a body must also give it the challenge.
 * `condition` is CEL that narrows the replies, and `reply` holds the mapper's other fields.
 */
export function challengeMappers(format: string, condition?: string, reply: Message = {}): ResponseMapper[] {
  return CASES.map((each) => ({
    filter: celFilter([TOKEN_REFUSED, each.condition, condition && `(${condition})`].filter(Boolean).join(" && ")),
    ...reply,
    // Envoy answers a token for another audience with 403, but only a 401 makes a client fetch a new one.
    status_code: 401,
    // Envoy's own header repeats the request's URL, in which a client can put a quote.
    headers_to_add: overwriting({ "www-authenticate": `${format}${each.parameters}` }),
  }));
}

const realmOf = (publicUrl: URL): string => `Bearer realm="${publicUrl.origin}"`;

function serverChallenge(publicUrl: URL, location: Location): string {
  return `Bearer resource_metadata="${urlOf(publicUrl, metadataOf(location))}"`;
}

function challengeOf(publicUrl: URL, { guard, owner }: Route): string {
  return guard && owner?.protocol === "mcp" ? serverChallenge(publicUrl, guard.location) : realmOf(publicUrl);
}

/**
 * A server has a challenge for each of its addresses. They are tried as the labeller would: a host, then the longest path.
 * A shared listener has no address filter, so this one also makes the guarded responses private.
 */
function challengeFilter(config: Config, publicUrl: URL): HttpFilter {
  const rank = ({ host, path }: Location): number => (host === undefined ? path.length : Number.MAX_SAFE_INTEGER);
  const servers = targetsOf(config).filter(({ protocol }) => protocol === "mcp");
  const addresses = servers.map((server) => [
    fullName(server),
    locationsOf(config, server)
      .sort((one, other) => rank(other) - rank(one))
      .map((location) => ({ ...location, challenge: serverChallenge(publicUrl, location) })),
  ]);
  const script = `local ADDRESSES = ${luaValue(Object.fromEntries(addresses))}
${NAME_OF}
local function challenge_for(headers, name)
  local host = headers:get(":authority"):lower():match("^[^:]*"):gsub("%.$", "")
  for _, address in ipairs(ADDRESSES[name] or {}) do
    local is_under = headers:get(":path"):sub(1, #address.path) == address.path
    if is_under and (address.host or host) == host then return address.challenge end
  end
  return ${luaValue(realmOf(publicUrl))}
end

function envoy_on_request(handle)
  local name = name_of(handle)
  if not name then return end
  local challenge = challenge_for(handle:headers(), name)
  handle:streamInfo():dynamicMetadata():set("${CHALLENGE_FILTER}", "${CHALLENGE_NOTE}", challenge)
end

${MAKE_PRIVATE}
local PUBLIC_METHODS = ${luaValue(PUBLIC_METHODS)}

function envoy_on_response(handle)
  local labels = handle:streamInfo():dynamicMetadata():get("${METADATA_NAMESPACE}") or {}
  local method = labels.${METHOD_LABELS.mcp} or labels.${METHOD_LABELS.a2a}
  if not method then return end
  for _, public in ipairs(PUBLIC_METHODS[labels.${METHOD_LABELS.mcp} and "mcp" or "a2a"]) do
    if method == public then return end
  end
  make_private(handle:headers())
end
`;
  const settings = { clear_route_cache: false, default_source_code: { inline_string: script } };
  return { name: CHALLENGE_FILTER, typed_config: typed("extensions.filters.http.lua.v3.Lua", settings) };
}

export function challenges(config: Config, platform: Platform): Share | Filter | undefined {
  const { auth, publicUrl } = config;
  if (!auth || !publicUrl) return undefined;
  const replyMappers = challengeMappers(challengeFormat(platform));
  if (platform.sharesListener) return { http: challengeFilter(config, publicUrl), replyMappers };
  return { notesOn: (route) => route.guard && { [CHALLENGE_NOTE]: challengeOf(publicUrl, route) }, replyMappers };
}
