// Reads the Secrets that resources name, one by one. A watch would need the right to list every Secret in the cluster.
import { MAX_CREDENTIAL_BYTES } from "../contract/credentials.js";
import { type Api, statusOf } from "./api.js";

const SECRET_REFRESH_MS = 30_000;
/** A Secret that is missing is often about to be applied. */
const SECRET_RETRY_MS = 3000;

export type Reading = { readonly value: string } | { readonly problem: string };

function readingOf(base64: string | undefined): Reading {
  if (base64 === undefined) return { problem: "has no such key" };
  const value = Buffer.from(base64, "base64").toString().trim();
  const isUsable = /^[ -~]+$/.test(value) && value.length <= MAX_CREDENTIAL_BYTES;
  return isUsable ? { value } : { problem: `must hold one line of ASCII, of 1 to ${MAX_CREDENTIAL_BYTES} bytes` };
}

export class Secrets {
  private known = new Map<string, { readonly reading: Reading; readonly until: number }>();
  private readonly used = new Set<string>();

  constructor(private readonly api: Pick<Api, "readSecret">) {}

  /** While the API server is away, it gives the last reading, and throws if there is none. */
  async read(namespace: string, name: string, key: string): Promise<Reading> {
    const id = `${namespace}/${name}/${key}`;
    const last = this.known.get(id);
    this.used.add(id);
    if (last && performance.now() < last.until) return last.reading;
    const reading = await this.fetch(namespace, name, key).catch((error) => last?.reading ?? Promise.reject(error));
    this.known.set(id, {
      reading,
      until: performance.now() + ("value" in reading ? SECRET_REFRESH_MS : SECRET_RETRY_MS),
    });
    return reading;
  }

  /** Whether a reading is due again. */
  get isDue(): boolean {
    return [...this.known.values()].some(({ until }) => performance.now() >= until);
  }

  /** Forgets those that nobody has asked for since the last time. */
  sweep(): void {
    this.known = new Map([...this.known].filter(([id]) => this.used.has(id)));
    this.used.clear();
  }

  private async fetch(namespace: string, name: string, key: string): Promise<Reading> {
    try {
      const data = await this.api.readSecret(namespace, name);
      return data ? readingOf(Object.hasOwn(data, key) ? data[key] : undefined) : { problem: "does not exist" };
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      return { problem: "may not be read by Waybill; grant its service account get on this Secret" };
    }
  }
}
