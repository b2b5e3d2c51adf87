// Discovery as a part of `waybill serve`.
import { createServer } from "node:http";
import type { DiscoveryConfig } from "../config/discovery.js";
import { listenOn } from "../config/listen.js";
import type { LiveConfig } from "../config/live.js";

export async function start(live: LiveConfig) {
  const server = createServer((_, response) => response.writeHead(503).end("No card has been fetched.\n"));
  return {
    address: await listenOn(server, "discovery.listen", (live.current.discovery as DiscoveryConfig).listen),
    reload(): void {},
    drain(): void {},
    close: async (): Promise<void> => void server.close(),
  };
}
