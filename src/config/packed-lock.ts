// A lock as the gate holds it. Each server's tools are compressed, and only those in recent use are also objects.
import { createHash } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { readChunks } from "../base/read-text.js";
import { type Lock, type LockedServer, lockedServers, type Tools, type ToolsByEra } from "./lock.js";

/** Of definitions as bytes. As objects they take a few times that. */
const MAX_UNPACKED_BYTES = 8 * 1024 * 1024;

export interface PackedLock {
  /** Of the file's text. */
  readonly digest: string;
  readonly servers: ReadonlyMap<string, Uint8Array>;
  /** The servers that have `apps`. */
  readonly withApps: ReadonlySet<string>;
}

function digestOfFile(file: string): string {
  const hash = createHash("sha256");
  for (const chunk of readChunks(file)) hash.update(chunk);
  return hash.digest("hex");
}

/** Undefined if the file still has the digest `known`. Throws an `InputError` if it is no lock. */
export function readPackedLock(file: string, known: string | undefined): PackedLock | undefined {
  if (known !== undefined && digestOfFile(file) === known) return undefined;
  // The file may change between two readings, so the digest is that of the very text that is parsed.
  const hash = createHash("sha256");
  function* hashedChunks(): Generator<string> {
    for (const chunk of readChunks(file)) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const servers = new Map<string, Uint8Array>();
  const withApps = new Set<string>();
  for (const [name, server] of lockedServers(hashedChunks(), file)) {
    if (server.apps) withApps.add(name);
    // The copy leaves behind the larger buffer that zlib wrote into.
    servers.set(name, new Uint8Array(deflateSync(serialize(server))));
  }
  return { digest: hash.digest("hex"), servers, withApps };
}

export function unpackLock({ servers, withApps }: PackedLock): Lock {
  const recent = new LRUCache<Uint8Array, LockedServer>({ maxSize: MAX_UNPACKED_BYTES });
  function unpacked(packed: Uint8Array): LockedServer {
    const known = recent.get(packed);
    if (known) return known;
    const bytes = inflateSync(packed);
    const server: LockedServer = deserialize(bytes);
    // A server that is too large for the cache would be unpacked again for each of its tools.
    recent.set(packed, server, { size: Math.min(bytes.length, MAX_UNPACKED_BYTES) });
    return server;
  }
  const onDemand = (eras: () => ToolsByEra | undefined): ToolsByEra => ({
    get tools(): Tools {
      return eras()?.tools ?? new Map();
    },
    get modern(): Tools {
      return eras()?.modern ?? new Map();
    },
  });
  const serverOf = (name: string, packed: Uint8Array): LockedServer =>
    Object.assign(
      onDemand(() => unpacked(packed)),
      withApps.has(name) && { apps: onDemand(() => unpacked(packed).apps) },
    );
  return new Map([...servers].map(([name, packed]) => [name, serverOf(name, packed)]));
}
