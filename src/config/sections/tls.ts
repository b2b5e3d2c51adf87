// The `tls` key.
import { resolve } from "node:path";
import type * as z from "zod";
import type { TlsFiles } from "../config.js";
import { filePath } from "../free-text.js";
import { section } from "../values.js";

const pemFile = filePath("the path of a PEM file");

export const tlsSection = section({
  cert: pemFile.describe("The certificate chain's PEM file."),
  key: pemFile.describe("The private key's PEM file."),
  clientCa: pemFile.optional().describe("A PEM file. Envoy must present a certificate from this authority."),
});

export function resolveTls({ cert, key, clientCa }: z.output<typeof tlsSection>, folder: string): TlsFiles {
  return {
    cert: resolve(folder, cert),
    key: resolve(folder, key),
    clientCa: clientCa && resolve(folder, clientCa),
  };
}
