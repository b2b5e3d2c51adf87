import { execFileSync } from "node:child_process";
import { scratchPath } from "../harness/processes.js";

/** A self-signed certificate, which is therefore its own authority. */
export function certificate(name = "DNS:localhost") {
  const [cert, key] = [scratchPath("cert.pem"), scratchPath("key.pem")];
  const keyType = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=${name}`];
  execFileSync("openssl", ["req", "-x509", ...keyType, ...subject, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}
