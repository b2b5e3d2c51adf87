import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import type { Address } from "./address.js";
import { listenOn } from "./listen.js";

export interface HttpUpstream {
  readonly address: Address;
  close(timeoutMs: number): Promise<void>;
}

/** A URL parser resolves these, so the part would serve another path than the one that Envoy routed. */
const DOT_SEGMENT = /^[^?]*[/\\](\.|%2e){2}([/\\?#]|$)/i;

/** Above Envoy's 60 KiB and what it adds. Node's own 16 KiB is less than a token with many groups and its cookies. */
const MAX_HEADER_BYTES = 128 * 1024;

/** Serves a part that Envoy reaches over plain HTTP. */
export async function listenHttp(
  fetch: (request: Request) => Response | Promise<Response>,
  key: string,
  address: Address,
): Promise<HttpUpstream> {
  const listener = getRequestListener(fetch, { overrideGlobalObjects: false });
  // Envoy closes idle connections. If Node did too, a request could meet one that is closing.
  const server = createServer({ keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES }, (request, response) => {
    if (DOT_SEGMENT.test(request.url ?? "")) response.writeHead(400).end("Send the path without a .. segment.\n");
    else listener(request, response);
  });
  return {
    address: await listenOn(server, key, address),
    async close(timeoutMs) {
      await Promise.race([once(server.close(), "close"), setTimeout(timeoutMs)]);
    },
  };
}
