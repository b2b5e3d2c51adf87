// The Lua that maps addresses on a route to a backend. A route's rewrite can neither add a query nor change a redirect.
import { MAKE_PRIVATE } from "./private-script.js";

/** What a route tells the scripts. */
export type AddressContext = {
  /** The backend's host and port, as it gets them in `Host`. */
  readonly host: string;
  /** A path of the backend, and the public path that leads there. Neither has a final slash. */
  readonly inner: string;
  readonly outer: string;
  /** Of the backend's url, without the question mark. */
  readonly query: string | undefined;
};

export const OUTWARD_SCRIPT = String.raw`${MAKE_PRIVATE}
-- Servers decode a name, and some ignore its case, its punctuation or an index such as [0].
local function name_of(parameter)
  local decoded = parameter:match("^[^=]*"):gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  return (decoded:match("^[^[%z]*"):lower():gsub("[^%w\128-\255]", ""))
end

-- The parameters of a query, less those whose names the url's own query has.
local function other_parameters(query, own)
  local parameters, is_own = {}, {}
  for parameter in (own or ""):gmatch("[^&]+") do is_own[name_of(parameter)] = true end
  for parameter in query:gmatch("[^&]+") do
    if not is_own[name_of(parameter)] then table.insert(parameters, parameter) end
  end
  return parameters
end

-- The url's query may hold a key, and is added again on the way in.
local function without_own_query(route, address)
  local path, query = address:match("^([^?]*)%?(.*)$")
  if not path or not route:get("query") then return address end
  local rest = table.concat(other_parameters(query, route:get("query")), "&")
  return rest == "" and path or path .. "?" .. rest
end

local function is_under(address, base)
  return address:sub(1, #base) == base and address:sub(#base + 1):match("^[^/?#]") == nil
end

local function plain(host)
  return (host:lower():gsub(":80$", ""):gsub(":443$", ""))
end

-- Gives nil for an address that is not the backend's, or that no route leads to.
local function public_address(route, address)
  local host, path = address:match("^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]*)(.*)$")
  if host and plain(host) ~= plain(route:get("host")) then return nil end
  -- A server that knows its public path has named it already.
  if not host and (not address:find("^/") or is_under(address, route:get("outer"))) then return nil end
  path = path or address
  if path:find("^/[/\\]") or not is_under(path, route:get("inner")) then return nil end
  local public = route:get("outer") .. path:sub(#route:get("inner") + 1)
  if public:find("^/[/\\]") then return nil end
  return public:find("^/") and public or "/" .. public
end

function envoy_on_response(handle)
  local headers, route = handle:headers(), handle:filterContext()
  if route:get("guarded") then make_private(headers) end
  for _, name in ipairs({ "location", "content-location" }) do
    local address = headers:get(name)
    local public = address and (public_address(route, address) or address)
    -- An address elsewhere, such as a sign-in's, may need a parameter of the same name.
    if public and (public ~= address or not address:find("//", 1, true)) then
      headers:replace(name, without_own_query(route, public))
    end
  end
end
`;

/** It needs the functions of `OUTWARD_SCRIPT` before it. */
export const INWARD_SCRIPT = `-- The url's parameters come first, and the client's own of those names are dropped.
function envoy_on_request(handle)
  local query, headers = handle:filterContext():get("query"), handle:headers()
  local path, sent = headers:get(":path"):match("^([^?]*)%??(.*)$")
  local parameters = other_parameters(sent:gsub(";", "%%3B"), query)
  table.insert(parameters, 1, query)
  headers:replace(":path", path .. "?" .. table.concat(parameters, "&"))
end
`;

/** A route cannot match on whether a body follows. */
export const NO_BODY_SCRIPT = `function envoy_on_request(handle)
  local body = handle:body()
  if body and body:length() > 0 then handle:respond({ [":status"] = "404" }, "") end
end
`;
