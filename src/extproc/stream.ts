// One call from Envoy, as a conversation sees it. `grpc.ts` implements this, and a test can too.
import type { Message } from "./decode.js";

/** The gRPC statuses with which Waybill ends a call. */
export type Status = "OK" | "ABORTED" | "FAILED_PRECONDITION" | "INTERNAL" | "UNAVAILABLE";

/** One encoded message, which is these bytes in a row. */
export type Pieces = readonly Uint8Array[];

export const lengthOf = (pieces: Pieces): number => pieces.reduce((sum, { length }) => sum + length, 0);

export interface Stream {
  /** Whether Envoy says that it obeys an override of the body's mode. Known from the first message on. */
  readonly allowsDuplex: boolean;
  /** Asks for one more message. The first arrives unasked. */
  read(): void;
  send(message: Pieces): void;
  end(status: Status, details: string): void;
}

export interface StreamListener {
  /**
   * The next message has begun to arrive, with this size. A small one can come whole, and unannounced. No more of it is
   * received until the promise resolves.
   */
  onArriving(bytes: number): Promise<void> | undefined;
  onMessage(message: Message): void;
  /** Envoy will send nothing more. */
  onHalfClose(): void;
  /** The call is over, and nothing more can be sent. */
  onCancel(): void;
}
