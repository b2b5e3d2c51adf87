// Asks a running Envoy, through its admin interface.
import { Client } from "undici";
import * as z from "zod";
import { type Address, formatAddress, parseAddress, reachable } from "../../base/address.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";

/** Envoy answers on the thread that also reads its files, which for a large config takes seconds. */
const TIMEOUT_MS = 60_000;

const origin = z.object({ folder: z.string(), series: z.string() });
const serverInfo = z.object({
  state: z.string(),
  node: z.object({ metadata: z.object({ [METADATA_NAMESPACE]: origin }) }),
});
const statistics = z.object({
  stats: z.array(z.object({ name: z.string().optional(), value: z.unknown().optional() })),
});

/** The bootstrap that an Envoy was started on. */
export type Origin = z.output<typeof origin> & { readonly isLive: boolean };

export class EnvoyAdmin {
  private readonly client: Client;

  constructor(address: Address) {
    const timeouts = { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS };
    this.client =
      "path" in address
        ? new Client("http://envoy", { ...timeouts, socketPath: address.path })
        : new Client(`http://${formatAddress(reachable(address))}`, timeouts);
  }

  /** Undefined if nothing answers, or an Envoy that does not follow files of ours. */
  async origin(): Promise<Origin | undefined> {
    try {
      const { state, node } = serverInfo.parse(JSON.parse(await this.ask("GET", "/server_info")));
      return { ...node.metadata[METADATA_NAMESPACE], isLive: state === "LIVE" };
    } catch {
      return undefined;
    }
  }

  /** `pattern` is a regular expression for the names. */
  async stats(pattern: string): Promise<Map<string | undefined, unknown>> {
    const text = await this.ask("GET", `/stats?format=json&filter=${encodeURIComponent(pattern)}`);
    return new Map(statistics.parse(JSON.parse(text)).stats.map(({ name, value }) => [name, value]));
  }

  /** Whether a replica in this cluster has answered Envoy's last health check. */
  async reaches(cluster: string): Promise<boolean> {
    const name = `cluster.${cluster}.membership_healthy`;
    return Number((await this.stats(`^${name}$`)).get(name)) > 0;
  }

  /** How many clusters have no address yet, as while their names are looked up. */
  async unreadyClusters(): Promise<number> {
    const stats = await this.stats("^(cluster[.].*[.]membership_total|cluster_manager[.]warming_clusters)$");
    const empty = [...stats].filter(([name, value]) => name?.endsWith("membership_total") && value === 0);
    return empty.length + Number(stats.get("cluster_manager.warming_clusters"));
  }

  /** Of the last file of clusters that it took. Undefined if nothing answers. */
  async clustersVersion(): Promise<string | undefined> {
    const name = "cluster_manager.cds.version_text";
    return this.stats(`^${name}$`).then(
      (stats) => String(stats.get(name)),
      () => undefined,
    );
  }

  async servesTls(): Promise<boolean> {
    return [...(await this.stats("^listener[.].*[.]ssl[.]handshake$")).keys()].some(Boolean);
  }

  /** With the port that was given out. Undefined for a Unix socket. */
  async listenerAddress(): Promise<Address | undefined> {
    return parseAddress(/::(.*)/.exec(await this.ask("GET", "/listeners"))?.[1] ?? "");
  }

  /** Envoy takes no new connections, and closes each open one after its next response. */
  async drain(): Promise<void> {
    await this.ask("POST", "/healthcheck/fail");
    await this.ask("POST", "/drain_listeners");
  }

  async openRequests(): Promise<number> {
    const stats = await this.stats("^http[.].*[.]downstream_rq_active$");
    stats.delete("http.admin.downstream_rq_active");
    return [...stats.values()].reduce((sum: number, count) => sum + Number(count), 0);
  }

  private async ask(method: string, path: string): Promise<string> {
    return (await this.client.request({ method, path, reset: true })).body.text();
  }
}
