// HTTP+SSE: the stream's first event tells the client where to post, by an address of the backend. That is its session.

import { isUnder, withoutFinalSlash } from "../../base/paths.js";
import { publicMessageAddress } from "../../routing/message-paths.js";
import { placeOf } from "../../routing/place.js";
import { publicPrefix } from "../../routing/public-url.js";
import type { GateCall } from "../call.js";
import type { Refusal } from "../decision.js";
import { editingDemand } from "./demands.js";
import type { McpReader, McpStep } from "./reader.js";
import { sessionParameters } from "./session.js";
import { addressAt, backendPath, isPlain, written } from "./session-address.js";
import { SESSION_IS_TAKEN, sessionBook } from "./session-owner.js";

/** A keep-alive such as "ping" is none. */
const ADDRESS = /^[^\s/?]*[/?]\S*$/;

/** What a proxy ahead of Envoy puts before the path of this call. */
function prefixOf({ config, headers, path }: GateCall): string {
  return placeOf(config, String(headers.get(":authority")), path)?.byHost ? "" : publicPrefix(config.publicUrl);
}

/** Undefined leaves the address as it is. */
function publicForm(call: GateCall, prefix: string, announced: string): string | undefined {
  const { path, target } = call;
  if (!target?.url) return undefined;
  const stream = addressAt(call, path, "");
  const base = withoutFinalSlash(stream.base);
  const streamUrl = stream.rest === "" ? target.url.href : target.url.origin + backendPath(call, stream);
  const { href = announced, pathname = "" } = URL.parse(announced, streamUrl) ?? {};
  const isPublicAlready =
    base !== target.basePath && isUnder(pathname, prefix + base) && !isUnder(target.basePath, base);
  if (isPublicAlready) return undefined;

  const address = publicMessageAddress(target, base, href);
  if (address === undefined) call.services.monitor.unroutedEndpoint(call, pathname);
  return address && prefix + address;
}

export function endpoint(mcp: McpReader): McpStep | undefined {
  const { call, session } = mcp;
  if (!session.mayOpenOldTransport) return undefined;
  const book = sessionBook(mcp);
  const opened = new Set<string>();

  async function mapAddress(announced: string, eventName?: string): Promise<Refusal | string | undefined> {
    // An event's name may also follow its data, which then has to show what it is.
    const namesSession = sessionParameters(announced.replace(/^[^?]*\??/, "")).length > 0;
    const mayBeAddress = ADDRESS.test(announced) && (!session.hasAddress || namesSession);
    if (eventName === undefined ? !mayBeAddress : eventName !== "endpoint") return undefined;
    // A client that reconnects sends the version that it has agreed on, so only this shows the transport.
    session.isOldTransport = true;
    session.hasAddress = true;
    const prefix = prefixOf(call);
    const mapped = publicForm(call, prefix, announced);
    // As the client will read it.
    const url = URL.parse(mapped ?? announced, `http://gateway${prefix}${call.path}`);
    if (!url) return mapped;
    const ownPrefix = isUnder(url.pathname, prefix) ? prefix : "";
    const address = addressAt(call, url.pathname.slice(ownPrefix.length), url.search.slice(1));
    if (!book || isPlain(address)) return mapped;

    const given = await book.announce(address);
    if (!given) return SESSION_IS_TAKEN;
    opened.add(given.key);
    session.key = given.key;
    return given.address === address ? mapped : ownPrefix + written(given.address);
  }

  return {
    readsReply: true,
    beginReply: () => ({ mapAddress, ...editingDemand(call) }),
    async finish(): Promise<void> {
      for (const key of opened) if (book) await call.services.attempt(book.end(key));
    },
  };
}
