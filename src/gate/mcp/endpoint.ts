// HTTP+SSE: the stream's first event tells the client where to post, by an address of the backend.

import { isUnder, withoutFinalSlash } from "../../base/paths.js";
import { publicMessageAddress } from "../../routing/message-paths.js";
import { placeOf } from "../../routing/place.js";
import { publicPrefix } from "../../routing/public-url.js";
import type { GateCall } from "../call.js";
import { HOLD_BYTES } from "../reply/judge.js";
import { holdingLimit } from "../room.js";
import type { McpReader, McpStep } from "./reader.js";

/** Undefined leaves the address as it is. */
function publicForm(call: GateCall, announced: string): string | undefined {
  const { config, headers, path, target } = call;
  const place = placeOf(config, String(headers.get(":authority")), path);
  // A keep-alive such as "ping" is no address.
  if (!target?.url || !place || !/[/?]/.test(announced)) return undefined;
  const called = withoutFinalSlash(path);
  const base = called.slice(0, called.length - place.rest.length);
  const prefix = place.byHost ? "" : publicPrefix(config.publicUrl);
  const { pathname = "" } = URL.parse(announced, target.url.href) ?? {};
  const isPublicAlready =
    base !== target.basePath && isUnder(pathname, prefix + base) && !isUnder(target.basePath, base);
  if (isPublicAlready) return undefined;

  const address = publicMessageAddress(target, base, announced);
  if (address === undefined) call.services.monitor.unroutedEndpoint(call, pathname);
  return address && prefix + address;
}

export function endpoint({ call, session }: McpReader): McpStep | undefined {
  if (!session.mayOpenOldTransport) return undefined;
  let isFirst = true;
  async function mapAddress(announced: string): Promise<string | undefined> {
    const address = isFirst ? publicForm(call, announced) : undefined;
    isFirst = false;
    return address;
  }
  return {
    readsReply: true,
    beginReply: () => ({
      holdBytes: HOLD_BYTES,
      maxBytes: holdingLimit(call.config),
      text: "pass",
      edits: true,
      mapAddress,
    }),
  };
}
