// What the gate adds to the caller's copy of a tool. Every other value stays as the server wrote it.
import { conditionInWords, conditionsInWords } from "../../../access/conditions.js";
import type { ConditionalGrant } from "../../../access/decision.js";
import type { Condition } from "../../../config/policy.js";
import { itemsOf, membersOf, objectText, withMember } from "../../../envelope/json-text.js";
import { isObject } from "../../../envelope/parsed.js";
import { APPROVAL_ID, APPROVAL_REASON, argumentsOf } from "../../../mcp/tool-arguments.js";
import { withOwnArguments } from "./own-arguments.js";
import { hasOnlyPointers, isClosed, readyToEdit } from "./references.js";
import { narrowed } from "./schema.js";

function withSchema(tool: string, edit: (schema: string) => string): string {
  return withMember(tool, ["inputSchema"], edit(membersOf(tool).get("inputSchema") ?? ""));
}

export function withApprovalId(tool: string, server: string): string {
  const description =
    "A person must approve each call. Get this id from the request_approval tool of the approvals server, with " +
    `server "${server}" and exactly the other arguments.`;
  // Not required: a call without it is told how to get one, where a client's own check would only fail.
  return withSchema(tool, (schema) => withOwnArguments(schema, { [APPROVAL_ID]: description }));
}

function withSentence(described: string, sentence: string): string {
  const written = membersOf(described).get("description");
  const before = written?.startsWith('"') ? `${JSON.parse(written)}\n\n` : "";
  return withMember(described, ["description"], JSON.stringify(before + sentence));
}

/** Under `askOnCall`. `approvalId` stays, for a client that checks its arguments and has asked by the other way. */
export function withAsking(tool: string): string {
  const sentence =
    "A person must approve each call. The first call only asks, and gives a link for them. " +
    "Once they have approved, the same call runs, once.";
  const properties = {
    [APPROVAL_REASON]: "Why this call is needed, in words that the person who approves it can check.",
    [APPROVAL_ID]: "Leave this out, unless someone else got an approval for you.",
  };
  return withSchema(withSentence(tool, sentence), (schema) => withOwnArguments(schema, properties));
}

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];

/** One of `alternatives` must hold for this argument. */
function withAlternatives(property: string, alternatives: readonly Condition[], root: unknown): string {
  const members = membersOf(narrowed(property, alternatives, root));
  // They would tell a model that it may leave the argument out, or show it values that fail.
  members.delete("default");
  members.delete("examples");
  const words = distinct(alternatives.map(conditionInWords)).join(", or ");
  return withSentence(objectText(members), `For you, each value must be ${words}.`);
}

/**
 * Only what every grant asks of an argument goes into the schema, because model APIs refuse a tool with `anyOf` at
 * the top. An argument is never added to a closed schema, which that would loosen.
 */
function withArguments(schema: string, grants: readonly ConditionalGrant[], isLocked: boolean): string {
  const root: unknown = JSON.parse(schema);
  if (!isObject(root) || !hasOnlyPointers(schema)) return schema;
  const named = [...argumentsOf(root)];
  const judged = named.filter((name) => grants.every(({ conditions }) => conditions.has(name)));
  const members = membersOf(readyToEdit(schema, judged));
  const properties = membersOf(members.get("properties") ?? "");
  const stated = judged.filter((name) => properties.get(name)?.startsWith("{") ?? !isClosed(members));
  const edited: unknown = JSON.parse(objectText(members));
  for (const name of stated) {
    const alternatives = grants.flatMap(({ conditions }) => conditions.get(name) ?? []);
    properties.set(name, withAlternatives(properties.get(name) ?? "{}", alternatives, edited));
  }
  if (stated.length === 0) return schema;
  const required = itemsOf(members.get("required") ?? "").map((name): unknown => JSON.parse(name));
  members.set("properties", objectText(properties));
  members.set("required", JSON.stringify([...new Set([...required, ...stated])]));
  if (isLocked && named.every((name) => properties.has(name))) members.set("additionalProperties", "false");
  return objectText(members);
}

/** The tool's description states the conditions in full, and its schema as much of them as it can. */
export function withConditions(tool: string, grants: readonly ConditionalGrant[], isLocked = false): string {
  const words = distinct(grants.map(({ conditions }) => conditionsInWords(conditions))).join("; or else ");
  const described = withSentence(tool, `The gateway lets you call this only on conditions: ${words}.`);
  if (!membersOf(tool).has("inputSchema")) return described;
  return withSchema(described, (schema) => withArguments(schema, grants, isLocked));
}
