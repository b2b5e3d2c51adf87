// What passes between `waybill up` and the process in which it runs Waybill.
import type { Compiled } from "../reload/judge.js";

export type ToService =
  | { readonly kind: "start"; readonly compiled: Compiled; readonly logLevel: string }
  | { readonly kind: "envoy"; readonly pid: number | undefined };

export type FromService =
  | { readonly kind: "ready"; readonly addresses: Readonly<Record<string, string>> }
  | { readonly kind: "applied"; readonly compiled: Compiled }
  | { readonly kind: "failed"; readonly message: string };
