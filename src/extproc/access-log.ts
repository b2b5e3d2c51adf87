// Reads the entries that Envoy sends to a gRPC access log.
import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

export const ACCESS_LOG_PATH = "/envoy.service.accesslog.v3.AccessLogService/StreamAccessLogs";

export interface LogEntry {
  readonly tags: Readonly<Record<string, string>>;
  /** Envoy's `response_code_details`. */
  readonly details: string;
}

interface Decoded {
  readonly http?: {
    readonly entries?: readonly { common?: Partial<LogEntry>; response?: Partial<LogEntry> }[];
  };
}

const Batch = protobuf
  .loadSync(fileURLToPath(new URL("../../proto/access_log.proto", import.meta.url)))
  .lookupType("Batch");

export function decodeLogEntries(bytes: Buffer): LogEntry[] {
  const { http }: Decoded = Batch.toObject(Batch.decode(bytes));
  return (http?.entries ?? []).map(({ common, response }) => ({
    tags: common?.tags ?? {},
    details: response?.details ?? "",
  }));
}
