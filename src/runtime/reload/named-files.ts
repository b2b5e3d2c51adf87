// The files that a config names, and whose contents outlast their reading. A change to one of them is a reload. Any
// other secret is read each time that it is used.
import { InputError, messageOf } from "../../base/errors.js";
import { readText } from "../../base/read-text.js";
import { type Config, targetsOf } from "../../config/config.js";
import type { Secret } from "../../config/policy.js";
import { readSecret } from "../../config/secret.js";
import { readAuthorities, readTls } from "../../config/tls-contents.js";
import { keysIn } from "../../identity/key-set.js";
import type { Setback } from "./outcomes.js";
import type { Reading, Watcher } from "./watcher.js";

interface Named {
  readonly key: string;
  readonly paths: readonly (string | undefined)[];
  /** Throws if the files cannot be used. Whoever uses them then keeps what they had. */
  check?(): unknown;
}

const unusable = (error: unknown): Setback => ({ result: "failed", of: "named", message: messageOf(error) });
const pathOf = (value: URL | string | undefined): string | undefined => (typeof value === "string" ? value : undefined);
const fileOf = (secret: Secret | undefined): string | undefined =>
  secret && "file" in secret ? secret.file : undefined;

/** Throws an `InputError` if the text is no JWK Set. */
function checkedKeySet(key: string, file: string, text: string): string {
  try {
    keysIn(text);
    return text;
  } catch {
    throw new InputError(`${key}: ${file} is not a JWK Set; save the issuer's keys there, as {"keys":[...]}`);
  }
}

function namedBy(config: Config, caFile: string | undefined): Named[] {
  const { auth, approvals, tls, discovery } = config;
  const approversKeys = pathOf(approvals?.jwks);
  const signingKey = discovery?.signingKey;
  return [
    {
      key: "approvals.jwks",
      paths: approversKeys === auth?.jwks ? [] : [approversKeys],
      check: () => approversKeys && checkedKeySet("approvals.jwks", approversKeys, readText(approversKeys)),
    },
    { key: "tls", paths: [tls?.cert, tls?.key, tls?.clientCa], check: () => tls && readTls(tls) },
    {
      key: "discovery.signingKey",
      paths: [fileOf(signingKey)],
      async check() {
        const { loadSigningKey } = await import("../../identity/signing-key.js");
        return signingKey && loadSigningKey(signingKey, "discovery.signingKey");
      },
    },
    { key: "--ca-file", paths: [caFile], check: () => caFile && readAuthorities(caFile) },
    { key: "discovery.keys", paths: discovery ? targetsOf(config).map((target) => target.discovery.keys) : [] },
  ];
}

/** `keySet` is that of the config's source. */
export function withKeySet(config: Config, keySet: string | undefined): Config {
  return config.auth && keySet ? { ...config, auth: { ...config.auth, keySet } } : config;
}

export interface NamedState {
  readonly paths: readonly string[];
  readonly keySet: string;
  readonly hasChanged: boolean;
  readonly setbacks: readonly Setback[];
}

export class NamedFiles {
  /** A file that has never been usable here may be meant for another machine, and is no problem. */
  private readonly onceUsable = new Set<string>();
  private last = new Map<string, string | undefined>();
  private storeUrl: (() => string) | undefined;

  constructor(
    private readonly watcher: Watcher,
    private readonly caFile?: string,
  ) {}

  /** `keySet` is the one in force. It stays if the file of `auth.jwks` cannot be used. */
  async read(config: Config, keySet: string, isAsked: boolean): Promise<NamedState> {
    const named = [...namedBy(config, this.caFile), this.storeOf(config)].filter(({ paths }) => paths.some(Boolean));
    const jwks = pathOf(config.auth?.jwks);
    const paths = [jwks, ...named.flatMap((each) => each.paths)].filter((path) => path !== undefined);
    const readings = await this.watcher.read(paths, isAsked);
    const texts = new Map(readings.map((each) => [each.file, "text" in each ? each.text : undefined]));
    const hasChanged = [...texts].some(([file, text]) => this.last.get(file) !== text);
    this.last = texts;

    const setbacks: Setback[] = [];
    for (const { key, check } of named) {
      try {
        await check?.();
        this.onceUsable.add(key);
      } catch (error) {
        if (this.onceUsable.has(key)) setbacks.push(unusable(error));
      }
    }
    try {
      return { paths, hasChanged, setbacks, keySet: keySetIn(readings.find(({ file }) => file === jwks)) };
    } catch (error) {
      return { paths, hasChanged, setbacks: keySet ? [unusable(error), ...setbacks] : setbacks, keySet };
    }
  }

  /** The store reads this file by itself, and passes over a URL that it cannot follow. */
  private storeOf({ store }: Config): Named {
    const secret = store.kind === "postgres" && typeof store.url !== "string" ? store.url : undefined;
    const file = fileOf(secret);
    const check = async (): Promise<void> => {
      if (!secret) return;
      const { withCurrentSignIn } = await import("../../store/postgres-url.js");
      const read = (): string => readSecret(secret, "store");
      this.storeUrl ??= withCurrentSignIn(read);
      if (read() === this.storeUrl()) return;
      throw new InputError(`store: ${file} has changed in more than its user and password, which needs a restart`);
    };
    return { key: "store", paths: [file], check };
  }
}

function keySetIn(reading: Reading | undefined): string {
  if (!reading) return "";
  if ("problem" in reading) throw new InputError(`auth.jwks: ${reading.problem}`);
  return checkedKeySet("auth.jwks", reading.file, reading.text);
}
