// The two things that Waybill needs from grpc-js and that it does not export. Each has a test that fails if it moves.
import type { Readable } from "node:stream";
import type { Server, ServerInterceptingCallInterface } from "@grpc/grpc-js";

const PREFIX_BYTES = 5;

/** Tells the size of the call's next message from its first bytes, before the rest is received. */
export function onNextMessageSize(call: ServerInterceptingCallInterface, listener: (size: number) => void): void {
  const { stream } = call as unknown as { stream: Readable };
  let seen: Buffer | undefined;
  stream.prependListener("data", function peek(chunk: Buffer) {
    seen = seen ? Buffer.concat([seen, chunk]) : chunk;
    if (seen.length < PREFIX_BYTES) return;
    stream.off("data", peek);
    listener(seen.readUInt32BE(1));
  });
}

/**
 * Envoy resets one stream for each request, and Node takes a thousand resets for an attack and drops the connection.
 * Returns whether this Node lets the limit be lifted.
 */
export function liftResetLimit(server: Server): boolean {
  const { commonServerOptions } = server as unknown as { commonServerOptions: object };
  Object.assign(commonServerOptions, { streamResetBurst: 2 ** 30, streamResetRate: 2 ** 30 });
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 10);
}
