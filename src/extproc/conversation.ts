import type { BodyBudget } from "./body-budget.js";
import { bytesOf, forwardedIn, headersOf, headOf, type Message } from "./decode.js";
import { encodeAnswer, encodePush, type Phase } from "./encode.js";
import type { Answer, Answering, Exchange, Line, Push, ResponseExchange } from "./exchange.js";
import type { Status, Stream, StreamListener } from "./stream.js";
import { Turn } from "./turn.js";

/**
 * A reference that is cleared when its conversation ends. V8 keeps the removed entries of a busy Set in memory until
 * its next full collection, so a Set of conversations would keep whole calls alive.
 */
export interface ConversationRef {
  conversation: Conversation | undefined;
}

export interface Surroundings {
  readonly budget: BodyBudget;
  readonly reading: BodyBudget;
  /** The open conversations that watch a response, which a shutdown has to end. */
  readonly lasting: Set<ConversationRef>;
  onFault(error: unknown): void;
}

/**
 * One call from Envoy. Envoy reads a clean close as "carry on", so the status is OK only when no reply is owed and
 * the exchange needs to see no more. Every other end is an error status, which makes Envoy refuse the request.
 */
export class Conversation implements StreamListener, Line {
  private open = true;
  private owesReply = false;
  private expectsBody = false;
  private isDuplex = false;
  private heldBytes = 0;
  private turn: Turn | undefined;
  private busyMs = 0;
  private readonly ref: ConversationRef = { conversation: this };

  constructor(
    private readonly stream: Stream,
    private readonly exchange: Exchange,
    private readonly surroundings: Surroundings,
  ) {
    if (exchange.response) surroundings.lasting.add(this.ref);
    exchange.connect?.(this);
  }

  get allowsDuplex(): boolean {
    return this.stream.allowsDuplex;
  }

  push(piece: Push): void {
    if (!this.open) return;
    this.stream.send(encodePush(piece));
    if (piece.ends) this.end("OK", "");
  }

  interrupt(answer: Answer): void {
    if (this.open) this.reply("responseHeaders", answer);
  }

  onMessage(message: Message): void {
    this.owesReply = true;
    this.expectsBody = false;
    this.work(() => this.receive(message));
  }

  onArriving(bytes: number): Promise<void> | undefined {
    if (!this.open) return undefined;
    const admit = (): void => this.work(() => this.takeRoom(bytes));
    // An exchange that makes a body wait also decides when it has waited too long. Until then the body takes no room.
    if (this.exchange.makeRoom) return this.exchange.makeRoom(bytes).then(admit);
    admit();
    if (this.heldBytes === 0) return undefined;
    this.turn = new Turn(this.surroundings.reading);
    return this.turn.take(bytes);
  }

  onHalfClose(): void {
    this.end("ABORTED", "the call ended before the request did");
  }

  onCancel(): void {
    this.close();
  }

  /** At shutdown: ends cleanly if the rest of the response may pass unseen. If not, `lastChance` cuts the response. */
  leave(lastChance: boolean): void {
    this.exchange.response?.stopping?.();
    if (!this.owesReply && this.exchange.response?.mayLeave(lastChance)) this.end("OK", "");
    else if (lastChance) this.end("UNAVAILABLE", "Waybill is stopping");
  }

  private receive(message: Message): void {
    const { exchange } = this;
    const { requestHeaders, requestBody, requestTrailers } = message;
    if (requestHeaders) {
      this.expectsBody = !requestHeaders.endOfStream;
      this.settle("requestHeaders", exchange.headers(headOf(requestHeaders, message), forwardedIn(message)));
    } else if (requestBody) {
      this.settle("requestBody", exchange.body(bytesOf(requestBody), !requestBody.endOfStream));
    } else if (requestTrailers) {
      this.settle("requestTrailers", exchange.trailers(headersOf(requestTrailers)));
    } else if (exchange.response) {
      this.receiveResponse(exchange.response, message);
    } else {
      this.end("FAILED_PRECONDITION", "set request_trailer_mode: SEND and response_header_mode: SKIP");
    }
  }

  private receiveResponse(response: ResponseExchange, message: Message): void {
    const { responseHeaders: head, responseBody: chunk, responseTrailers: trailers } = message;
    if (head) this.settle("responseHeaders", response.headers(headersOf(head), head.endOfStream));
    else if (chunk) this.settle("responseBody", response.chunk(bytesOf(chunk), chunk.endOfStream));
    else this.settle("responseTrailers", response.trailers(trailers ? headersOf(trailers) : new Map()));
  }

  /** Sends the answer, whether it is ready, promised, or worked out in steps. */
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
    const wasPushed = this.isDuplex && phase === "responseBody" && !answer.localReply;
    if (!wasPushed) this.stream.send(encodeAnswer(phase, answer));
    this.isDuplex ||= answer.bodyMode === "duplex";
    this.owesReply = false;
    this.giveBack();
    if (answer.last) {
      // Left open, the call would last as long as the response, and count against Envoy's circuit breakers.
      this.end("OK", "");
      return;
    }
    if (answer.skipsBody) this.expectsBody = false;
    this.stream.read();
  }

  private takeRoom(size: number): void {
    if (!this.expectsBody) return;
    const taken = this.surroundings.budget.take(size);
    if (taken === undefined) this.reply("requestBody", this.exchange.overloaded());
    else this.heldBytes = taken;
  }

  private giveBack(): void {
    this.turn?.end();
    this.surroundings.budget.giveBack(this.heldBytes);
    this.heldBytes = 0;
  }

  /** Runs `task` unless the call has ended. Its time is counted, and an exception fails the call. */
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
    this.end("INTERNAL", "Waybill failed; see its log");
    this.surroundings.onFault(error);
  }

  private end(status: Status, details: string): void {
    if (this.open) this.stream.end(status, details);
    this.close();
  }

  private close(): void {
    if (!this.open) return;
    this.open = false;
    this.giveBack();
    this.surroundings.lasting.delete(this.ref);
    this.ref.conversation = undefined;
    // Deferred, so that `busyMs` includes the task that is ending the call.
    queueMicrotask(() => this.exchange.closed(this.busyMs / 1000));
  }
}
