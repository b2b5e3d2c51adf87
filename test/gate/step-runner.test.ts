import { expect, test } from "vitest";
import { key } from "../../src/envelope/keys.js";
import { STORE_DOWN } from "../../src/gate/decision.js";
import { StepRunner } from "../../src/gate/step-runner.js";

const reader = {
  readRequest: async (body) => ({ body }),
  watchedKeys: () => key(""),
  readMessage: (document) => ({ document }),
};
const runnerOf = (...steps) => new StepRunner(reader, steps);

test("steps share one reading of the request, and their changes add up", async () => {
  const seen = new Set();
  const changing = (change) => ({ admit: (request) => seen.add(request) && { kind: "change", ...change } });
  const runner = runnerOf(changing({ set: [["a", "1"]], body: "new" }), undefined, {}, changing({ set: [["b", "2"]] }));
  expect(await runner.admit("old")).toEqual({
    kind: "change",
    set: [
      ["a", "1"],
      ["b", "2"],
    ],
    remove: [],
    body: "new",
  });
  expect(seen.size).toBe(1);
});

test("no step sees what an earlier one has refused", async () => {
  const refusing = { checkHead: () => STORE_DOWN, admit: () => STORE_DOWN, read: () => STORE_DOWN };
  const runner = runnerOf(refusing, {
    checkHead: expect.unreachable,
    admit: expect.unreachable,
    read: expect.unreachable,
  });
  const decisions = [await runner.checkHead(), await runner.admit(""), await runner.beginReply(200).read({})];
  expect(decisions).toEqual([STORE_DOWN, STORE_DOWN, STORE_DOWN]);
});

test("the step that holds the most sets the terms, and any step can hold a reply back", async () => {
  const demanding = (demand, isClear) => ({
    beginReply: () => demand,
    mayPassEarly: () => isClear,
    mayLeave: () => isClear,
  });
  const runner = runnerOf(
    demanding({ holdBytes: 1, edits: true }, false),
    demanding({ holdBytes: 2, maxBytes: 3 }, true),
  );
  const reading = runner.beginReply(200);
  expect(reading.demand).toMatchObject({ holdBytes: 2, maxBytes: 3, edits: true });
  expect([await reading.mayPassEarly({}), runner.mayLeave(true)]).toEqual([false, false]);
  expect(runnerOf({}).beginReply(200).demand).toBeUndefined();
});

test("a second replacement of a request's body is a fault, and does not undo the first", async () => {
  const replacing = { admit: () => ({ kind: "change", body: Buffer.from("{}") }) };
  const runner = new StepRunner(reader, [replacing, replacing]);
  await expect(runner.admit("")).rejects.toThrow("Two steps");
});

test("the edits of a document add up, and none brings back an event that is dropped", async () => {
  const wrapping = { read: async ({ document }) => ({ kind: "edit", json: `[${await document.json()}]` }) };
  const dropping = { read: () => ({ kind: "edit", json: "" }) };
  const read = (...steps) =>
    runnerOf(...steps)
      .beginReply(200)
      .read({ json: async () => "1" });
  expect(await read(wrapping, {}, wrapping)).toEqual({ kind: "edit", json: "[[1]]" });
  expect(await read(wrapping, dropping, wrapping)).toEqual({ kind: "edit", json: "" });
});
