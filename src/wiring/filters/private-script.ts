// The Lua that keeps a guarded response out of shared caches, with or without the gate.
import { CACHE_ORDERS, ON_SHARING, VENDORS } from "../../contract/caching.js";
import { luaSet } from "../lua.js";

export const MAKE_PRIVATE = String.raw`local CACHE_ORDERS = ${luaSet(CACHE_ORDERS)}
local ON_SHARING = ${luaSet(ON_SHARING)}

-- The backend does not see the token, so it may call a response public that only some callers may have.
local function make_private(headers)
  local orders = {}
  for name in pairs(headers) do
    if CACHE_ORDERS[name] or name:sub(-${VENDORS.length}) == "${VENDORS}" then table.insert(orders, name) end
  end
  for _, name in ipairs(orders) do headers:remove(name) end

  local written = headers:get("cache-control")
  if not written and not headers:get("expires") then return end
  -- A comma in a quoted list ends no directive, so a line end stands in for it.
  local masked = (written or ""):gsub('"[^"]*"', function(list) return (list:gsub(",", "\n")) end)
  local kept = { "private" }
  for directive in masked:gmatch("[^,%s][^,]*") do
    if not ON_SHARING[directive:lower():match("^[%w-]*")] then table.insert(kept, (directive:gsub("\n", ","))) end
  end
  headers:replace("cache-control", table.concat(kept, ", "))
end
`;
