// Fits Node's HTTP/2 server to the way in which Envoy uses it: a short stream for each request, and a reset for each.
import { constants, type Http2Session, type Http2Stream, type ServerOptions } from "node:http2";

const KIB = 1024;
const CONNECTION_WINDOW = 16 * KIB * KIB;
/** Each frame and each window update has a fixed cost. At HTTP/2's own sizes, a large body needs many more of both. */
const FRAME_AND_CALL_WINDOW = 256 * KIB;
const UNLIMITED = 2 ** 30;
/** The events on which grpc-js still listens when a stream has closed. */
const CALL_EVENTS = ["data", "end", "wantTrailers"];
const NO_RESET_CODE = { value: constants.NGHTTP2_NO_ERROR };

export const SERVER_OPTIONS: ServerOptions & Record<"streamResetBurst" | "streamResetRate", number> = {
  settings: { maxFrameSize: FRAME_AND_CALL_WINDOW, initialWindowSize: FRAME_AND_CALL_WINDOW },
  // Node takes a thousand resets for an attack, and drops the connection.
  streamResetBurst: UNLIMITED,
  streamResetRate: UNLIMITED,
};

/** Whether this Node obeys the options that lift its limit on resets. */
export function survivesResets(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 10);
}

const widened = new WeakSet<Http2Session>();

/**
 * By default all calls share a window of 64 KiB, so Envoy sends large bodies one after another, and small requests
 * wait behind them all. With a wide one, each call has its own window and they take turns.
 */
export function widenConnection({ session }: Http2Stream): void {
  if (!session || session.destroyed || widened.has(session)) return;
  widened.add(session);
  session.setLocalWindowSize(CONNECTION_WINDOW);
}

function unlinkCall(this: Http2Stream): void {
  for (const event of CALL_EVENTS) this.removeAllListeners(event);
}

/**
 * A closed stream stays reachable from its session's table of streams until V8's next full collection. On Node 24 it
 * would keep its whole call alive with it, which adds over 20 MB to the peak.
 */
export function unlinkOnClose(stream: Http2Stream): void {
  stream.on("close", unlinkCall);
}

/**
 * For a call that has its status. Node would build an error with a stack trace for the reset that Envoy sends next,
 * which adds a sixth to the CPU time of a small request.
 */
export function expectReset(stream: Http2Stream): void {
  Object.defineProperty(stream, "rstCode", NO_RESET_CODE);
}
