// A web page can point its own name at 127.0.0.1, and then call a gateway on the visitor's machine as its own origin.
// MCP servers refuse that by the Host header, which our routes replace. So Envoy has to refuse it for them.
import { isLoopback, LOOPBACK } from "../../base/address.js";
import type { Config } from "../../config/config.js";
import { commented, type Message } from "../message.js";
import { listAt, mapOf, nameOf } from "../yaml-tree.js";
import { filtersOfType, type Slots } from "./recipe.js";

/** Envoy limits the size of a pattern, so these are two. */
const LOOPBACK_HOSTS = [LOOPBACK.address, `(?i)${LOOPBACK.name}`].map((host) => `${host}(:[0-9]+)?`);
/** A page has no token to send, and a CORS policy means that its owner has said which pages may call. */
const DECIDING_FILTERS = ["JwtAuthentication", "Cors"];

const REFUSAL =
  "This gateway listens on loopback with no auth, so a web page may call it only by a loopback name. " +
  "To allow this host, set publicUrl or pass --hostname.\n";

function isNeeded(slots: Slots): boolean {
  const host = String(slots.listener.getIn(["address", "socket_address", "address"]));
  return isLoopback(host) && DECIDING_FILTERS.every((type) => filtersOfType(slots, type).length === 0);
}

function namedHosts({ publicUrl, discovery, approvals }: Config, hostnames: readonly string[]): Set<string> {
  const urls = [publicUrl, discovery?.publicUrl, approvals?.publicUrl];
  return new Set([...urls.flatMap((url) => url?.hostname ?? []), ...hostnames]);
}

/** It goes by the listener and the filters as the recipes have left them. */
export function refuseForeignPages(slots: Slots, config: Config, hostnames: readonly string[]): void {
  if (!isNeeded(slots)) return;
  const others = [...namedHosts(config, hostnames)];
  const allowed: Message[] = [
    ...LOOPBACK_HOSTS.map((regex) => ({ safe_regex: { regex } })),
    ...others.flatMap((host) => [
      { exact: host, ignore_case: true },
      { prefix: `${host}:`, ignore_case: true },
    ]),
  ];
  const hostIsNone = allowed.map((string_match) => ({ name: ":authority", string_match, invert_match: true }));
  const route = commented("Stops DNS rebinding.", {
    name: "foreign-host",
    match: { prefix: "/", headers: [{ name: "origin", present_match: true }, ...hostIsNone] },
    direct_response: { status: 403, body: { inline_string: REFUSAL } },
    typed_per_filter_config: slots.plan.lastRoute.filterConfigs,
  });
  // The other virtual hosts are those of agents and servers, which the config names.
  for (const host of slots.virtualHosts.filter((each) => nameOf(each) === "agents")) {
    listAt(host, "routes").items.unshift(mapOf(route));
  }
}
