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

/** Serves a part that Envoy reaches over plain HTTP. */
export async function listenHttp(
  fetch: (request: Request) => Response | Promise<Response>,
  key: string,
  address: Address,
): Promise<HttpUpstream> {
  // Envoy closes idle connections. If Node did too, a request could meet one that is closing.
  const server = createServer({ keepAliveTimeout: 0 }, getRequestListener(fetch, { overrideGlobalObjects: false }));
  return {
    address: await listenOn(server, key, address),
    async close(timeoutMs) {
      await Promise.race([once(server.close(), "close"), setTimeout(timeoutMs)]);
    },
  };
}
