// gRPC byte by byte, and through the official A2A client.
import { ClientFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import protobuf from "protobufjs";
import { agentCard } from "../harness/weather-agent.js";

export const SERVICES = { "1.0": "/lf.a2a.v1.A2AService", "0.3": "/a2a.v1.A2AService" };

/** A number, or else a string or message that is made of `parts`. */
export function field(number: number, ...parts: (string | Uint8Array)[] | [number]): Buffer {
  const writer = protobuf.Writer.create();
  if (typeof parts[0] === "number") writer.uint32(number * 8).int32(parts[0]);
  else writer.uint32(number * 8 + 2).bytes(Buffer.concat(parts.map((part) => Buffer.from(part))));
  return Buffer.from(writer.finish());
}

export function frame(...parts: Uint8Array[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(5), ...parts]);
  bytes.writeUInt32BE(bytes.length - 5, 1);
  return bytes;
}

export const compressedFrame = (...parts: Uint8Array[]) => frame(...parts).fill(1, 0, 1);

/** The fields of a task, which is working unless `state` says otherwise. */
export const taskFields = (id: string, state = 2) =>
  Buffer.concat([field(1, id), field(2, `context of ${id}`), field(3, field(1, state))]);

/** Each of its calls has these headers. */
export async function grpcClient(url: string, protocolVersion: string, headers = {}) {
  const transports = [new GrpcTransportFactory({ legacyCompat: { enabled: true } })];
  const before = async (call) => {
    call.options = { ...call.options, serviceParameters: { ...call.options?.serviceParameters, ...headers } };
  };
  const clientConfig = { interceptors: [{ before, after: async () => {} }] };
  return new ClientFactory({ transports, clientConfig }).createFromAgentCard({
    ...agentCard("agent", "", url),
    supportedInterfaces: [{ url, protocolBinding: "GRPC", protocolVersion, tenant: "" }],
  });
}
