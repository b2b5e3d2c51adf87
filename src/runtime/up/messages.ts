// What passes between `waybill up` and the process in which it runs Waybill.
import type { ConfigSource } from "../../config/load.js";

export type ToService =
  | { readonly kind: "start"; readonly source: ConfigSource; readonly logLevel: string }
  | { readonly kind: "envoy"; readonly pid: number | undefined };

export type FromService =
  | { readonly kind: "ready"; readonly addresses: Readonly<Record<string, string>> }
  | { readonly kind: "applied"; readonly source: ConfigSource }
  | { readonly kind: "failed"; readonly message: string };
