// The Lua that Envoy runs on a route to a backend with a credential. Names, paths and prefixes reach it as data, in
// the route's `filter_context`, or in a table where a control plane writes the routes.
//
// It is a script because Envoy's own ways fall short. On 1.36, credential_injector fails every call if the key ends
// in a newline, whether it comes from a file or a variable. A route header from %ENVIRONMENT% does so on 1.40 too.
// And a route header forwards the call when its variable, or the gate's token, is missing.
import { MAX_CREDENTIAL_BYTES, TOKEN_NAMESPACE } from "../../contract/credentials.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { PROTOCOLS, PUBLIC_METHODS } from "../../contract/names.js";

/** What a route tells the script. It has one of `env`, `file` and `token`, which is a key of the gate's metadata. */
export type ScriptContext = {
  readonly name: string;
  readonly header: string;
  readonly prefix: string;
} & ({ readonly env: string } | { readonly file: string } | { readonly token: string });

const IS_PUBLIC = PROTOCOLS.flatMap((protocol) =>
  PUBLIC_METHODS[protocol].map((method) => `labels.${protocol}_method == "${method}"`),
).join(" or ");

/** Defines `add_credential(handle, context)`. */
export const ADD_CREDENTIAL = String.raw`-- Some servers read an underscore as a hyphen.
local function remove_every_spelling(headers, name)
  local spellings = {}
  for each in pairs(headers) do
    if each:gsub("_", "-") == name:gsub("_", "-") then table.insert(spellings, each) end
  end
  for _, each in ipairs(spellings) do headers:remove(each) end
end

local function read_file(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local text = file:read(${MAX_CREDENTIAL_BYTES} + 1)
  file:close()
  return text or ""
end

-- Gives the key, or nil and what is wrong.
local function key_in(text)
  if not text then return nil, "is missing or unreadable" end
  if #text > ${MAX_CREDENTIAL_BYTES} then return nil, "is over ${MAX_CREDENTIAL_BYTES} bytes" end
  local key = text:gsub("^\239\187\191", ""):match("^%s*(.-)%s*$")
  if key == "" then return nil, "is empty" end
  if key:find("[^ -~]") then return nil, "is not one line of ASCII" end
  return key
end

-- Each worker reads a key, and logs a problem with it, at most once a second.
local keys = {}
local function fixed_key(handle, route)
  local name, file, variable = route:get("name"), route:get("file"), route:get("env")
  local source = file and "the file " .. file or "the variable " .. variable
  local now = os.time()
  if not keys[source] or keys[source].time ~= now then
    local text
    if file then text = read_file(file) else text = os.getenv(variable) end
    local key, problem = key_in(text)
    if problem then handle:logErr(name .. " has no key: " .. source .. " " .. problem) end
    keys[source] = { key = key, time = now }
  end
  return keys[source].key
end

-- Blanks the metadata, which some access loggers send whole.
local function take_tokens(metadata)
  local tokens = metadata:get("${TOKEN_NAMESPACE}") or {}
  for key in pairs(tokens) do metadata:set("${TOKEN_NAMESPACE}", key, "") end
  return tokens
end

local NO_KEY = "The gateway has no key for this backend. Its operator will find the cause in Envoy's log.\n"
local NO_TOKEN = "The gateway has no token for this backend, since Envoy and Waybill hold different configs.\n"

local function add_credential(handle, route)
  local headers = handle:headers()
  -- First, because Envoy forwards a request whose script fails.
  remove_every_spelling(headers, route:get("header"))
  local metadata = handle:streamInfo():dynamicMetadata()
  local tokens = take_tokens(metadata)

  -- Anyone may make a public call, and a server may answer TRACE with the request's headers.
  local labels = metadata:get("${METADATA_NAMESPACE}") or {}
  if ${IS_PUBLIC} then return end
  if headers:get(":method") == "TRACE" then return end

  local token_key = route:get("token")
  local credential
  if token_key then credential = tokens[token_key] else credential = fixed_key(handle, route) end
  if credential then return headers:add(route:get("header"), route:get("prefix") .. credential) end
  metadata:set("${METADATA_NAMESPACE}", "reason", "no_credential")
  handle:respond({ [":status"] = "503", ["content-type"] = "text/plain" }, token_key and NO_TOKEN or NO_KEY)
end
`;
