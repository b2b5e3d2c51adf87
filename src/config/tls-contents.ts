import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { InputError, messageOf } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import type { TlsFiles } from "./config.js";

export interface TlsContents {
  readonly cert: string;
  readonly key: string;
  readonly ca: string | undefined;
}

/** Throws an `InputError` if the files cannot be used together. */
export function readTls({ cert, key, clientCa }: TlsFiles): TlsContents {
  const contents = { cert: readText(cert), key: readText(key), ca: clientCa && readText(clientCa) };
  try {
    createSecureContext(contents);
    if (contents.ca !== undefined) new X509Certificate(contents.ca);
  } catch (error) {
    throw new InputError(`tls: ${messageOf(error)}; give PEM certificates, and the private key that matches cert`);
  }
  return contents;
}

/** Undefined if they cannot be used. A reload reports that. */
export function usableTls(files: TlsFiles): TlsContents | undefined {
  try {
    return readTls(files);
  } catch {
    return undefined;
  }
}

/** Throws an `InputError` if the file holds no certificate, or ends within one. */
export function readAuthorities(file: string): string {
  const text = readText(file);
  if (text.lastIndexOf("-----END ") > text.lastIndexOf("-----BEGIN ")) return text;
  throw new InputError(`--ca-file: ${file} is not a list of PEM certificates; save the authorities there`);
}
