import { type ServerInterceptingCallInterface, status } from "@grpc/grpc-js";
import type { BodyBudget } from "./body-budget.js";
import { bytesOf, forwardedIn, headersOf, headOf, type Message } from "./decode.js";
import { encodeAnswer, type Phase } from "./encode.js";
import type { Answer, Answering, Exchange, ResponseExchange } from "./exchange.js";
import { onNextMessageSize, widenConnection } from "./grpc-internals.js";

/**
 * V8 keeps what a busy Set once held until its next full collection. An emptied seat is all that it then keeps, and not
 * a whole call.
 */
export interface Seat {
  conversation: Conversation | undefined;
}

export interface Surroundings {
  readonly budget: BodyBudget;
  /** The conversations that can last as long as a response. */
  readonly lasting: Set<Seat>;
  onFault(error: unknown): void;
}

const ignore = (): void => {};

/**
 * One call from Envoy. Envoy reads a clean close as "carry on", so the status is OK only when no reply is owed and
 * the exchange needs to see no more. Every other end is an error status, which makes Envoy refuse the request.
 */
export class Conversation {
  private open = true;
  private owesReply = false;
  private expectsBody = false;
  private heldBytes = 0;
  private busyMs = 0;
  private readonly seat: Seat = { conversation: this };

  constructor(
    private readonly call: ServerInterceptingCallInterface,
    private readonly exchange: Exchange,
    private readonly surroundings: Surroundings,
  ) {
    if (exchange.response) surroundings.lasting.add(this.seat);
  }

  onReceiveMetadata(): void {
    widenConnection(this.call);
    this.call.startRead();
  }

  onReceiveMessage(message: Message): void {
    this.owesReply = true;
    this.work(() => this.receive(message));
  }

  onReceiveHalfClose(): void {
    this.end(status.ABORTED, "the call ended before the request did");
  }

  onCancel(): void {
    this.close();
  }

  /** At shutdown, lets the rest of the response pass if that is safe. At the last chance, it is cut otherwise. */
  leave(lastChance: boolean): void {
    if (!this.owesReply && this.exchange.response?.mayLeave(lastChance)) this.end(status.OK, "");
    else if (lastChance) this.end(status.UNAVAILABLE, "Waybill is stopping");
  }

  private receive(message: Message): void {
    const { exchange } = this;
    const { requestHeaders, requestBody, requestTrailers } = message;
    if (requestHeaders) {
      this.expectsBody = !requestHeaders.endOfStream;
      this.settle("requestHeaders", exchange.headers(headOf(requestHeaders, message), forwardedIn(message)));
    } else if (requestBody) this.settle("requestBody", exchange.body(bytesOf(requestBody), !requestBody.endOfStream));
    else if (requestTrailers) this.settle("requestTrailers", exchange.trailers(headersOf(requestTrailers)));
    else if (exchange.response) this.receiveResponse(exchange.response, message);
    else this.end(status.FAILED_PRECONDITION, "set request_trailer_mode: SEND and response_header_mode: SKIP");
  }

  private receiveResponse(response: ResponseExchange, { responseHeaders: head, responseBody: chunk }: Message): void {
    if (head) this.settle("responseHeaders", response.headers(headersOf(head), head.endOfStream));
    else if (chunk) this.settle("responseBody", response.chunk(bytesOf(chunk), chunk.endOfStream));
    else this.settle("responseTrailers", response.trailers());
  }

  private settle(phase: Phase, answering: Answering): void {
    if ("last" in answering) {
      this.reply(phase, answering);
    } else if (answering instanceof Promise) {
      answering.then((answer) => this.work(() => this.reply(phase, answer))).catch((error) => this.fail(error));
    } else {
      const step = answering.next();
      // Other calls are served between the steps of a large body.
      if (step.done) this.reply(phase, step.value);
      else setImmediate(() => this.work(() => this.settle(phase, answering)));
    }
  }

  private reply(phase: Phase, answer: Answer): void {
    this.call.sendMessage(encodeAnswer(phase, answer), ignore);
    this.owesReply = false;
    this.giveBack();
    if (answer.last) {
      // Left open, the call would last as long as the response, and 1024 open streams would block every new request.
      this.end(status.OK, "");
      return;
    }
    if (this.expectsBody) onNextMessageSize(this.call, (size) => this.work(() => this.makeRoom(size)));
    this.expectsBody = false;
    this.call.startRead();
  }

  private makeRoom(size: number): void {
    const taken = this.surroundings.budget.take(size);
    if (taken === undefined) this.reply("requestBody", this.exchange.overloaded());
    else this.heldBytes = taken;
  }

  private giveBack(): void {
    this.surroundings.budget.giveBack(this.heldBytes);
    this.heldBytes = 0;
  }

  private work(task: () => void): void {
    if (!this.open) return;
    this.busyMs -= performance.now();
    try {
      task();
    } catch (error) {
      this.fail(error);
    }
    this.busyMs += performance.now();
  }

  private fail(error: unknown): void {
    this.end(status.INTERNAL, "Waybill failed; see its log");
    this.surroundings.onFault(error);
  }

  private end(code: status, details: string): void {
    if (this.open) this.call.sendStatus({ code, details });
    this.close();
  }

  private close(): void {
    if (!this.open) return;
    this.open = false;
    this.giveBack();
    this.surroundings.lasting.delete(this.seat);
    this.seat.conversation = undefined;
    // After `work` has stopped its clock.
    queueMicrotask(() => this.exchange.closed(this.busyMs / 1000));
  }
}
