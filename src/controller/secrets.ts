// Reads the Secrets that resources name, one by one. A watch would need the right to list every Secret in the cluster.
import { isDeepStrictEqual } from "node:util";
import { MAX_CREDENTIAL_BYTES } from "../contract/credentials.js";
import { type Api, httpStatusOf } from "./api.js";

const SECRET_REFRESH_MS = 30_000;
/** A Secret that is missing is often about to be applied. */
const SECRET_RETRY_MS = 3000;

export type SecretReading = { readonly value: string } | { readonly problem: string };

function readingOf(base64: string | undefined): SecretReading {
  if (base64 === undefined) return { problem: "has no such key" };
  const value = Buffer.from(base64, "base64").toString().trim();
  const isUsable = /^[ -~]+$/.test(value) && value.length <= MAX_CREDENTIAL_BYTES;
  return isUsable ? { value } : { problem: `must hold one line of ASCII, of 1 to ${MAX_CREDENTIAL_BYTES} bytes` };
}

interface Known {
  readonly place: readonly [namespace: string, name: string, key: string];
  readonly reading: SecretReading;
  readonly until: number;
}

export class Secrets {
  private known = new Map<string, Known>();
  private readonly used = new Set<string>();

  constructor(private readonly api: Pick<Api, "readSecret">) {}

  /** The last reading. If there is none, and the API server is away, it throws. */
  async read(...place: Known["place"]): Promise<SecretReading> {
    const id = place.join("/");
    this.used.add(id);
    return this.known.get(id)?.reading ?? this.keep(place, await this.fetch(...place));
  }

  /** Reads again those that are due, and resolves to whether any has changed. One that cannot be read stays. */
  async refresh(): Promise<boolean> {
    let hasChanged = false;
    for (const { place, reading, until } of [...this.known.values()]) {
      if (performance.now() < until) continue;
      const latest = this.keep(place, await this.fetch(...place).catch(() => reading));
      hasChanged ||= !isDeepStrictEqual(latest, reading);
    }
    return hasChanged;
  }

  /** Forgets those that nobody has asked for since the last time. */
  sweep(): void {
    this.known = new Map([...this.known].filter(([id]) => this.used.has(id)));
    this.used.clear();
  }

  private keep(place: Known["place"], reading: SecretReading): SecretReading {
    const until = performance.now() + ("value" in reading ? SECRET_REFRESH_MS : SECRET_RETRY_MS);
    this.known.set(place.join("/"), { place, reading, until });
    return reading;
  }

  private async fetch(namespace: string, name: string, key: string): Promise<SecretReading> {
    try {
      const data = await this.api.readSecret(namespace, name);
      return data ? readingOf(Object.hasOwn(data, key) ? data[key] : undefined) : { problem: "does not exist" };
    } catch (error) {
      if (httpStatusOf(error) !== 403) throw error;
      return { problem: "may not be read by Waybill; grant its service account get on this Secret" };
    }
  }
}
