import { type ServerInterceptingCallInterface, status } from "@grpc/grpc-js";
import type { Steps } from "../envelope/steps.js";
import type { BodyBudget } from "./body-budget.js";
import type { Answer, Exchange } from "./exchange.js";
import { onNextMessageSize } from "./grpc-internals.js";
import { encodeAnswer, headersOf, isBuffered, type Message, type Phase } from "./messages.js";

const ignore = (): void => {};

/**
 * One call from Envoy. Envoy reads a clean close as "carry on", so the status is OK in one place only: straight after
 * the last reply that is owed. Every other end is an error status, which makes Envoy refuse the request.
 */
export class Conversation {
  private open = true;
  private heldBytes = 0;
  private busyMs = 0;

  constructor(
    private readonly call: ServerInterceptingCallInterface,
    private readonly exchange: Exchange,
    private readonly budget: BodyBudget,
    private readonly onFault: (error: unknown) => void,
  ) {}

  onReceiveMetadata(): void {
    this.call.startRead();
  }

  onReceiveMessage(message: Message): void {
    this.work(() => this.receive(message));
  }

  onReceiveHalfClose(): void {
    this.end(status.ABORTED, "the call ended before the request did");
  }

  onCancel(): void {
    this.close();
  }

  private receive(message: Message): void {
    const { requestHeaders, requestBody, requestTrailers } = message;
    if (requestHeaders) {
      const head = {
        headers: headersOf(requestHeaders),
        continues: !requestHeaders.endOfStream,
        buffered: isBuffered(message),
      };
      const answer = this.exchange.headers(head);
      if (!answer.last) onNextMessageSize(this.call, (size) => this.work(() => this.makeRoom(size)));
      this.reply("requestHeaders", answer);
    } else if (requestBody) {
      this.readOn(this.exchange.body(requestBody.body, !requestBody.endOfStream));
    } else if (requestTrailers) {
      this.reply("requestTrailers", this.exchange.trailers(headersOf(requestTrailers)));
    } else {
      this.end(status.FAILED_PRECONDITION, "set request_trailer_mode: SEND and response_header_mode: SKIP");
    }
  }

  private makeRoom(size: number): void {
    const taken = this.budget.take(size);
    if (taken === undefined) this.reply("requestBody", this.exchange.overloaded());
    else this.heldBytes = taken;
  }

  /** Other calls are served between the steps of a large body. */
  private readOn(steps: Steps<Answer>): void {
    const step = steps.next();
    if (step.done) this.reply("requestBody", step.value);
    else setImmediate(() => this.work(() => this.readOn(steps)));
  }

  private reply(phase: Phase, answer: Answer): void {
    this.call.sendMessage(encodeAnswer(phase, answer), ignore);
    // Left open, the call would last as long as the response, and 1024 open streams would block every new request.
    if (answer.last) this.end(status.OK, "");
    else this.call.startRead();
  }

  private work(task: () => void): void {
    if (!this.open) return;
    this.busyMs -= performance.now();
    try {
      task();
    } catch (error) {
      this.end(status.INTERNAL, "Waybill failed; see its log");
      this.onFault(error);
    }
    this.busyMs += performance.now();
  }

  private end(code: status, details: string): void {
    if (this.open) this.call.sendStatus({ code, details });
    this.close();
  }

  private close(): void {
    if (!this.open) return;
    this.open = false;
    this.budget.giveBack(this.heldBytes);
    // After `work` has stopped its clock.
    queueMicrotask(() => this.exchange.closed(this.busyMs / 1000));
  }
}
