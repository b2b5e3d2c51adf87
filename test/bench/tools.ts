// Tool definitions as servers write them: a description of a few sentences, a schema of several arguments, and hints.
import { diceFor } from "../support/dice.js";

const VERBS = ["list", "get", "create", "update", "delete", "search"];
const NOUNS = ["deploy", "ticket", "invoice", "branch", "alert", "customer", "dashboard"];
const SENTENCES = [
  "Results come in pages, newest first.",
  'Use "search" first if you do not know the id.',
  "The caller needs access to the project that holds it.",
  "Times are in UTC, as in 2026-03-01T02:00Z.\nA missing time means now.",
  "Archived entries are left out unless you ask for them — see the filter.",
];
const ARGUMENTS = [
  ["id", { type: "string", description: "The id, as an earlier call returned it." }],
  ["project", { type: "string", pattern: "^[a-z][\\w-]*$", description: "The project's short name." }],
  ["limit", { type: "integer", minimum: 1, maximum: 100, default: 20, description: "How many entries to return." }],
  ["state", { type: "string", enum: ["open", "closed", "archived"], description: "Only entries in this state." }],
  ["labels", { type: "array", items: { type: "string" }, description: "Only entries with all of these labels." }],
  ["since", { anyOf: [{ type: "string", format: "date-time" }, { type: "null" }], default: null, title: "Since" }],
  ["dryRun", { type: "boolean", default: false, description: "Checks the request, and changes nothing." }],
];

export function toolDefinitions(length: number) {
  const dice = diceFor("tool definitions");
  return Array.from({ length }, (_, index) => {
    const [verb, noun] = [dice.pick(VERBS), dice.pick(NOUNS)];
    const properties = Object.fromEntries(dice.some(ARGUMENTS, 2, 6));
    return {
      name: `${verb}_${noun}_${index}`,
      title: `${verb} ${noun}`,
      description: [`Lets you ${verb} a ${noun}.`, ...dice.some(SENTENCES, 1, 4)].join(" "),
      inputSchema: { type: "object", properties, required: Object.keys(properties).slice(0, 1) },
      annotations: { readOnlyHint: ["list", "get", "search"].includes(verb), openWorldHint: false },
    };
  });
}
