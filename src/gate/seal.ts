// With no store, what a caller holds is sealed into the id that it gets: nobody else can use it, or read what is inside.
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { InputError } from "../base/errors.js";
import type { Secret } from "../config/policy.js";
import { readSecret } from "../config/secret.js";

const MIN_KEY_LENGTH = 32;
const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;
const PREFIX = "wb1.";
const SEALED = /^wb1\.[\w-]{8}\.[\w-]{38,}$/;

/** What a sealed text is for, such as its kind, its server and its owner. It opens only for the same. */
export type Purpose = readonly string[];

interface Keys {
  readonly cipher: Buffer;
  readonly iv: Buffer;
  /** Names the key. */
  readonly prefix: string;
}

function keysFrom(secret: string | Buffer): Keys {
  if (secret.length < MIN_KEY_LENGTH) {
    throw new InputError(
      `gate.sealKey: it has under ${MIN_KEY_LENGTH} characters; make one with: openssl rand -base64 32`,
    );
  }
  const derive = (use: string, bytes: number): Buffer => Buffer.from(hkdfSync("sha256", secret, "waybill", use, bytes));
  const prefix = `${PREFIX}${derive("name", 6).toString("base64url")}.`;
  return { cipher: derive("cipher", 32), iv: derive("iv", 32), prefix };
}

export class Seal {
  private readonly ownKeys = keysFrom(randomBytes(MIN_KEY_LENGTH));
  private keys = this.ownKeys;

  /** `onOtherKey` hears of what another key has sealed. */
  constructor(
    key: Secret | undefined,
    private readonly onOtherKey: () => void,
  ) {
    this.use(key);
  }

  /** With no `key`, only this process can open what it seals. One that cannot be used is an `InputError`. */
  use(key: Secret | undefined): void {
    this.keys = key ? keysFrom(readSecret(key, "gate.sealKey")) : this.ownKeys;
  }

  /** Safe in a header or a URL. The same input gives the same result, so an id that a server repeats stays one id. */
  close(purpose: Purpose, text: string): string {
    const bound = JSON.stringify(purpose);
    const iv = createHmac("sha256", this.keys.iv).update(bound).update(text).digest().subarray(0, IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.keys.cipher, iv).setAAD(Buffer.from(bound));
    const body = Buffer.concat([cipher.update(text), cipher.final()]);
    return this.keys.prefix + Buffer.concat([iv, cipher.getAuthTag(), body]).toString("base64url");
  }

  /** Undefined unless `close` gave exactly this for the same purpose. */
  open(purpose: Purpose, sealed: string): string | undefined {
    if (!SEALED.test(sealed)) return undefined;
    if (!sealed.startsWith(this.keys.prefix)) return void this.onOtherKey();
    const encoded = sealed.slice(this.keys.prefix.length);
    const bytes = Buffer.from(encoded, "base64url");
    if (bytes.toString("base64url") !== encoded) return undefined;
    const decipher = createDecipheriv(CIPHER, this.keys.cipher, bytes.subarray(0, IV_BYTES))
      .setAAD(Buffer.from(JSON.stringify(purpose)))
      .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}
