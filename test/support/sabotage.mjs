// Loaded ahead of `waybill serve`: makes the labeller throw on a marked request.
import { Labelling } from "../../dist/label/labelling.js";

const { readBody, strip } = Labelling.prototype;

Labelling.prototype.strip = function (names) {
  const all = [...names];
  if (all.includes("x-throw")) throw new Error("sabotaged");
  return strip.call(this, all);
};

Labelling.prototype.readBody = function* (body) {
  if (Buffer.from(body).includes("throw later")) yield;
  if (Buffer.from(body).includes("throw")) throw new Error("sabotaged");
  return yield* readBody.call(this, body);
};
