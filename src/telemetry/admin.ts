import { createServer, type Server } from "node:http";
import { Registry } from "prom-client";
import type { Page, Pages } from "../base/page.js";

export interface Vitals {
  /** Resolves once every thread that serves requests has had a turn. */
  ping(): Promise<void>;
  isReady(): Promise<boolean>;
  metrics(): Promise<string>;
}

export function standardPages({ ping, isReady, metrics }: Vitals): Pages {
  return {
    "/healthz": () => ping().then(() => ({ status: 200, body: "ok\n" })),
    "/readyz": async () =>
      (await isReady()) ? { status: 200, body: "ready\n" } : { status: 503, body: "not ready\n" },
    "/metrics": async () => ({ status: 200, body: await metrics(), contentType: Registry.PROMETHEUS_CONTENT_TYPE }),
  };
}

const FAILED: Page = { status: 500, body: "this page failed; Waybill's log says why\n" };

export function adminServer(pages: Pages, onFailure: (error: unknown, path: string) => void): Server {
  const byPath = new Map(Object.entries(pages));
  const notFound = (): Page => ({ status: 404, body: `not found; try ${[...byPath.keys()].join(", ")}\n` });
  const render = async (path: string): Promise<Page> => {
    try {
      return await (byPath.get(path) ?? notFound)();
    } catch (error) {
      onFailure(error, path);
      return FAILED;
    }
  };
  return createServer(async (request, response) => {
    const [path = ""] = (request.url ?? "").split("?", 1);
    const { status, body, contentType = "text/plain" } = await render(path);
    response.writeHead(status, { "content-type": contentType }).end(body);
  });
}
