// Envoy's admin interface asks for no token, and obeys a form that any web page can post. So under `waybill up` it
// listens on a Unix socket, and this stands in front of it at `--envoy-admin`.
import { createServer, type IncomingHttpHeaders, request } from "node:http";
import { isIP } from "node:net";
import { pipeline } from "node:stream";
import type { Address } from "../../base/address.js";
import { listenOn } from "../../base/listen.js";

const REFUSAL =
  "Envoy's admin interface takes no request from a web page. " +
  "Call it with a tool such as curl, by its IP address, as localhost, or by a name given with --hostname.\n";

/** A page that has pointed its own name at this machine sends neither header with a GET. Its name gives it away. */
function mayBeFromPage(headers: IncomingHttpHeaders, names: readonly string[]): boolean {
  const { origin, host = "localhost", "sec-fetch-site": site = "none" } = headers;
  const name = host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
  return origin !== undefined || site !== "none" || !(isIP(name) || names.includes(name.toLowerCase()));
}

/** Returns the address with the port that was given out. */
export function openAdminDoor(
  address: Extract<Address, { host: string }>,
  socketPath: string,
  hostnames: readonly string[],
): Promise<Address> {
  const names = ["localhost", address.host, ...hostnames].map((name) => name.toLowerCase());
  const door = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    if (mayBeFromPage(headers, names)) {
      outgoing.writeHead(403, { "content-type": "text/plain" }).end(REFUSAL);
      return;
    }
    const asking = request({ socketPath, method, path, headers, agent: false }, (answer) => {
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    incoming.pipe(asking.on("error", () => outgoing.destroy()));
  });
  return listenOn(door.unref(), "--envoy-admin", address);
}
