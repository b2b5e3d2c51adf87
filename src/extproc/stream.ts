// One call from Envoy, as a conversation sees it. `grpc.ts` implements this, and a test can too.
import type { Message } from "./decode.js";

/** The gRPC statuses with which Waybill ends a call. */
export type Status = "OK" | "ABORTED" | "FAILED_PRECONDITION" | "INTERNAL" | "UNAVAILABLE";

export interface Stream {
  /** Asks for one more message. The first arrives unasked. */
  read(): void;
  /** Calls `listener` once, with the size of the next message, before that message is received in full. */
  onNextSize(listener: (bytes: number) => void): void;
  send(message: Buffer): void;
  end(status: Status, details: string): void;
}

export interface StreamListener {
  onMessage(message: Message): void;
  /** Envoy will send nothing more. */
  onHalfClose(): void;
  /** The call is over, and nothing more can be sent. */
  onCancel(): void;
}
