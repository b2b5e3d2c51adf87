import { expect, test, vi } from "vitest";
import { Seal } from "../../src/gate/seal.js";

const KEY = { value: "k".repeat(32) };
const HERS = ["session", "files", "alice"];
const seal = new Seal(KEY, () => {});

test("another process with the key opens it, for the same purpose alone", () => {
  const sealed = seal.close(HERS, "é 1");
  const other = new Seal(KEY, () => {});
  expect([other.open(HERS, sealed), other.close(HERS, "é 1")]).toEqual(["é 1", sealed]);
  for (const purpose of [["session", "files", "bob"], ["session", "filesalice"], []])
    expect(other.open(purpose, sealed)).toBeUndefined();
});

test("no change to it opens", () => {
  const sealed = seal.close(HERS, "1");
  for (let at = 0; at < sealed.length; at++) {
    const changed = [..."AB_"].map((letter) => sealed.slice(0, at) + letter + sealed.slice(at + 1));
    for (const each of [...changed, sealed.slice(0, at), `${sealed}=`])
      expect(seal.open(HERS, each)).toBe(each === sealed ? "1" : undefined);
  }
});

test("only what another key has sealed is reported", () => {
  const onOtherKey = vi.fn();
  const own = new Seal(undefined, onOtherKey);
  const sealed = own.close(HERS, "1");
  own.use(undefined);
  expect([own.open(HERS, sealed), own.open([], sealed), own.open(HERS, "made-up")]).toEqual([
    "1",
    undefined,
    undefined,
  ]);
  expect(onOtherKey).not.toHaveBeenCalled();
  expect(own.open(HERS, seal.close(HERS, "1"))).toBeUndefined();
  expect(onOtherKey).toHaveBeenCalledOnce();
});

test("a key that is short or missing is an error that names the setting", () => {
  expect(() => seal.use({ value: "short" })).toThrow(/gate.sealKey: .* openssl rand/);
  expect(() => seal.use({ env: "NO_SUCH_KEY" })).toThrow("gate.sealKey: the variable NO_SUCH_KEY");
});
