// The bound on Envoy's heap follows the config, and a running Envoy keeps its own for as long as that suits.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { bootstrapOptions } from "../../src/wiring/envoy/options.js";
import { readRecipe } from "../../src/wiring/envoy/recipe.js";
import { editionFor } from "../../src/wiring/live/edition.js";
import { configOf } from "../doctor/parts.js";
import { recipe } from "../harness/recipes.js";

const MEBIBYTE = 2 ** 20;
const ADDRESS = { host: "127.0.0.1", port: 1 };

function editionWith(count: number, running?: string, recipes = [], more = {}) {
  const servers = Array.from({ length: count }, (_, index) => [`s${index}`, { url: `https://s${index}.example` }]);
  const config = configOf({ ...more, mcp: { servers: Object.fromEntries(servers) } });
  const options = bootstrapOptions(config, { listener: ADDRESS, envoyAdmin: ADDRESS, caFile: "ca.pem" });
  const folder = { path: "/envoy", read: () => undefined, isRunning: (series) => series === running };
  const { series, bootstrap } = editionFor(config, options, recipes, folder);
  const [heap] = parse(bootstrap).overload_manager.resource_monitors;
  return { series, mebibytes: heap.typed_config.max_heap_size_bytes / MEBIBYTE };
}

test("a larger config gets a larger bound", () => {
  expect([1, 50, 150, 300].map((count) => editionWith(count).mebibytes)).toEqual([768, 768, 1152, 1920]);
});

test("Envoy has room for the bodies that maxHeldBytes lets in at once", () => {
  const holding = (mebibytes, running?) => editionWith(1, running, [], { maxHeldBytes: mebibytes * MEBIBYTE });
  expect([1, 128, 256, 512].map((mebibytes) => holding(mebibytes).mebibytes)).toEqual([768, 768, 1152, 3456]);
  expect(holding(256, holding(128).series)).toEqual(holding(128));
});

test("a running Envoy takes a config that has shrunk, or grown by a step", () => {
  const [small, large] = [editionWith(1), editionWith(300)];
  expect(editionWith(150, small.series)).toEqual(small);
  expect(editionWith(1, large.series)).toEqual(large);
});

test("a config that would leave it no room for calls needs a restart", () => {
  expect(editionWith(300, editionWith(1).series)).toEqual(editionWith(300));
});

test("a recipe's bound holds for every config", () => {
  const recipes = [readRecipe(recipe("memory"))];
  const small = editionWith(1, undefined, recipes);
  expect([small.mebibytes, editionWith(300, small.series, recipes)]).toEqual([2048, small]);
});
