// What Waybill needs from grpc-js and that it does not export. package.json pins its minor version for this.
import type { Http2Session, Http2Stream } from "node:http2";
import type { Server, ServerInterceptingCallInterface } from "@grpc/grpc-js";

const PREFIX_BYTES = 5;

const CONNECTION_WINDOW = 16 * 1024 * 1024;
const widened = new WeakSet<Http2Session>();

function streamOf(call: ServerInterceptingCallInterface): Http2Stream {
  return (call as unknown as { stream: Http2Stream }).stream;
}

/**
 * By default all calls share a window of 64 KiB, so Envoy sends large bodies one after another, and small requests
 * wait behind them all. With a wide one, each call has its own 64 KiB and they take turns.
 */
export function widenConnection(call: ServerInterceptingCallInterface): void {
  const { session } = streamOf(call);
  if (!session || session.destroyed || widened.has(session)) return;
  widened.add(session);
  session.setLocalWindowSize(CONNECTION_WINDOW);
}

/** Tells the size of the call's next message from its first bytes, before the rest is received. */
export function onNextMessageSize(call: ServerInterceptingCallInterface, listener: (size: number) => void): void {
  const stream = streamOf(call);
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
