import { isIP } from "node:net";

/** Where Envoy sends a request that it forwards. */
export interface Backend {
  readonly cluster: string;
  readonly url: URL;
  readonly grpc?: boolean;
}

export function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}

export function mayHaveReplicas(url: URL): boolean {
  const { host } = addressOf(url);
  return host !== "localhost" && !isIP(host);
}
