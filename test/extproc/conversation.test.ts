// Envoy reads a clean close as "carry on", so these tests watch how each call ends.
import { setImmediate } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BodyBudget } from "../../src/extproc/body-budget.js";
import { Conversation } from "../../src/extproc/conversation.js";
import { decodeMessage } from "../../src/extproc/decode.js";
import { FromEnvoy, ToEnvoy } from "../../src/extproc/proto.js";

const MIB = 1024 * 1024;
const MORE = { last: false };
const LAST = { last: true };
const BUSY = { reason: "overloaded", httpStatus: 503, contentType: "text/plain", body: "busy" };

const HEADERS = { requestHeaders: {} };
const ONLY_HEADERS = { requestHeaders: { endOfStream: true } };
const BODY = { requestBody: { body: Buffer.from("{}"), endOfStream: true } };
const CHUNK = { responseBody: { body: Buffer.from("data") } };

/** A conversation on a fake stream. `events` lists what it did there: each reply by its phase, "read", and the status. */
function start(answers = {}, budget = new BodyBudget(() => MIB), reading = new BodyBudget(() => MIB)) {
  const events = [];
  const stream = {
    read: () => events.push("read"),
    send: (pieces) => events.push(ToEnvoy.decode(Buffer.concat(pieces)).phase),
    end: (status) => events.push(status),
  };
  const exchange = {
    headers: () => MORE,
    body: vi.fn(() => LAST),
    trailers: () => LAST,
    overloaded: () => ({ localReply: BUSY, last: true }),
    closed: vi.fn(),
    ...answers,
  };
  const surroundings = { budget, reading, lasting: new Set(), onFault: vi.fn() };
  const conversation = new Conversation(stream, exchange, surroundings);
  return {
    ...surroundings,
    conversation,
    exchange,
    events,
    announce: (size) => conversation.onArriving(size),
    receive(...messages) {
      for (const message of messages) conversation.onMessage(decodeMessage(FromEnvoy.encode(message).finish()));
    },
  };
}

const watching = (response = {}) => ({
  response: { headers: () => MORE, chunk: () => MORE, trailers: () => LAST, mayLeave: () => true, ...response },
});

describe("a clean close", () => {
  test("follows the last answer, and the exchange hears of the end once", async () => {
    const call = start();
    call.receive(HEADERS, BODY);
    call.conversation.onHalfClose();
    call.conversation.onCancel();
    await setImmediate();
    expect(call.events).toEqual(["requestHeaders", "read", "requestBody", "OK"]);
    expect(call.exchange.closed).toHaveBeenCalledOnce();
  });

  test("waits for a promised answer", async () => {
    const call = start({ headers: async () => LAST });
    call.receive(ONLY_HEADERS);
    expect(call.events).toEqual([]);
    await setImmediate();
    expect(call.events).toEqual(["requestHeaders", "OK"]);
  });

  test("waits for an answer in steps, between which other work runs", async () => {
    const call = start({
      *body() {
        yield;
        return LAST;
      },
    });
    call.receive(HEADERS, BODY);
    expect(call.events).toEqual(["requestHeaders", "read"]);
    await setImmediate();
    expect(call.events.slice(2)).toEqual(["requestBody", "OK"]);
  });

  test("is not given when Envoy stops sending before the body", () => {
    const call = start();
    call.receive(HEADERS);
    call.conversation.onHalfClose();
    expect(call.events).toEqual(["requestHeaders", "read", "ABORTED"]);
  });

  test.each([
    ["onHalfClose", ["ABORTED"]],
    ["onCancel", []],
  ])("is not given by an answer that comes after %s", async (ending, events) => {
    const call = start({ headers: async () => LAST });
    call.receive(ONLY_HEADERS);
    call.conversation[ending]();
    await setImmediate();
    expect(call.events).toEqual(events);
    expect(call.exchange.closed).toHaveBeenCalledOnce();
  });

  test("is not given when a stage for requests is shown a response", () => {
    const call = start();
    call.receive(HEADERS, { responseHeaders: {} });
    expect(call.events.at(-1)).toBe("FAILED_PRECONDITION");
  });
});

describe("a fault", () => {
  const fault = new Error("a bug");
  const fail = () => {
    throw fault;
  };
  test.each([
    ["thrown", fail],
    ["in a promise", async () => fail()],
    [
      "in a later step",
      function* () {
        yield;
        fail();
      },
    ],
  ])("%s ends the call with an error, is reported, and frees the body's room", async (_, body) => {
    const call = start({ body });
    call.receive(HEADERS);
    call.announce(MIB);
    call.receive(BODY);
    await setImmediate();
    expect(call.events).toEqual(["requestHeaders", "read", "INTERNAL"]);
    expect(call.onFault.mock.calls).toEqual([[fault]]);
    expect(call.budget.held).toBe(0);
  });
});

describe("room for bodies", () => {
  function announced(size, budget?) {
    const call = start({}, budget);
    call.receive(HEADERS);
    call.announce(size);
    return call;
  }

  test("a body that does not fit is refused unread, while a small one passes", () => {
    const { budget } = announced(MIB);
    const large = announced(MIB, budget);
    const small = announced(100, budget);
    large.receive(BODY);
    small.receive(BODY);
    expect(large.events.slice(2)).toEqual(["localReply", "OK"]);
    expect(large.exchange.body).not.toHaveBeenCalled();
    expect(small.events.slice(2)).toEqual(["requestBody", "OK"]);
    expect(budget.held).toBe(MIB);
  });

  test("a message that is no request body is never refused", () => {
    const call = start({ ...watching(), headers: () => ({ ...MORE, skipsBody: true }) }, announced(MIB).budget);
    call.receive(HEADERS);
    call.announce(MIB);
    expect(call.events).toEqual(["requestHeaders", "read"]);
  });

  test.each([
    ["is answered", (call) => call.receive(BODY)],
    ["is cancelled", (call) => call.conversation.onCancel()],
    ["has stalled for long", () => vi.advanceTimersByTime(5000)],
  ])("a large body waits until the one before it %s", async (_, finish) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const first = start({}, new BodyBudget(() => 8 * MIB));
    const second = start({}, first.budget, first.reading);
    const begun = [];
    for (const call of [first, second]) {
      call.receive(HEADERS);
      call.announce(2 * MIB).then(() => begun.push(call === first ? "first" : "second"));
    }
    await setImmediate();
    expect(begun).toEqual(["first"]);
    finish(first);
    await setImmediate();
    expect(begun).toEqual(["first", "second"]);
  });

  test("a body that its exchange keeps waiting takes room only afterwards", async () => {
    const call = start({ makeRoom: () => Promise.resolve() });
    call.receive(HEADERS);
    const turn = call.announce(MIB);
    expect(call.budget.held).toBe(0);
    await turn;
    expect(call.budget.held).toBe(MIB);
  });

  test.each([
    ["answered", (call) => call.receive(BODY)],
    ["cancelled", (call) => call.conversation.onCancel()],
  ])("a body gives its room back when it is %s", (_, finish) => {
    const call = announced(2 * MIB);
    expect(call.budget.held).toBe(2 * MIB);
    finish(call);
    expect(call.budget.held).toBe(0);
  });
});

describe("trailers", () => {
  test("of a request reach the exchange, which was told that they follow the body", () => {
    const call = start({ body: vi.fn(() => MORE), trailers: vi.fn(() => LAST) });
    const fields = [{ name: "x-sum", raw: "7" }];
    call.receive(HEADERS, { requestBody: { body: Buffer.from("{}") } }, { requestTrailers: { list: { fields } } });
    expect(call.exchange.body).toHaveBeenCalledWith(Buffer.from("{}"), true);
    expect(call.exchange.trailers).toHaveBeenCalledWith(new Map([["x-sum", "7"]]));
    expect(call.events.slice(2)).toEqual(["requestBody", "read", "requestTrailers", "OK"]);
  });

  test("of a response end it", () => {
    const call = start(watching());
    call.receive(ONLY_HEADERS, { responseHeaders: {} }, CHUNK, { responseTrailers: {} });
    expect(call.events.slice(2)).toEqual(["responseHeaders", "read", "responseBody", "read", "responseTrailers", "OK"]);
  });
});

describe("at shutdown", () => {
  test("only an open conversation that watches a response is listed", () => {
    expect(start().lasting.size).toBe(0);
    const { lasting, conversation } = start(watching());
    const [ref] = lasting;
    expect(ref.conversation).toBe(conversation);
    conversation.onCancel();
    expect(lasting.size).toBe(0);
    expect(ref.conversation).toBeUndefined();
  });

  test("a response that may pass unseen is left cleanly", () => {
    const call = start(watching());
    call.receive(ONLY_HEADERS, CHUNK);
    call.conversation.leave(false);
    expect(call.events.at(-1)).toBe("OK");
  });

  test.each([
    ["that must be seen", { mayLeave: () => false }],
    ["with a chunk still unanswered", { chunk: () => new Promise(() => {}) }],
  ])("a response %s stays open, and is cut at the last chance", (_, response) => {
    const call = start(watching(response));
    call.receive(ONLY_HEADERS, CHUNK);
    call.conversation.leave(false);
    expect(call.events.at(-1)).toBe("read");
    call.conversation.leave(true);
    expect(call.events.at(-1)).toBe("UNAVAILABLE");
  });
});
