import { type BirpcReturn, createBirpc } from "birpc";
import { codeOf, messageOf } from "./errors.js";

/** A `Worker`, or a worker's `parentPort`. */
interface Port {
  postMessage(message: unknown): void;
  on(event: "message", listener: (message: unknown) => void): unknown;
}

/** birpc puts what a call threw in `e`. */
interface Message<Thrown> {
  readonly e?: Thrown;
}

interface SentError {
  readonly message: string;
  readonly stack: string | undefined;
  readonly code: string | undefined;
}

function serialize(message: Message<Error>): object {
  const error = message.e;
  if (!error) return message;
  const sent: SentError = { message: messageOf(error), stack: error.stack, code: codeOf(error) };
  return { ...message, e: sent };
}

function deserialize(message: Message<SentError>): object {
  return message.e ? { ...message, e: Object.assign(new Error(), message.e) } : message;
}

/**
 * Lets the thread at the other end of `port` use `calls`, and returns that thread's own calls. They have no time limit.
 * An error arrives with its message, stack and code, but without its class.
 */
export function connectThread<Remote extends object, Local extends object = object>(
  port: Port | null,
  calls: Local,
): BirpcReturn<Remote, Local> {
  if (!port) throw new Error("this module must run in a worker thread");
  return createBirpc<Remote, Local>(calls, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    serialize,
    deserialize,
    timeout: -1,
  });
}
