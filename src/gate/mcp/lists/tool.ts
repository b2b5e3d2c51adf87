// What the gate adds to the caller's copy of a tool. Every other value stays as the server wrote it.
import { conditionInWords, conditionsInWords } from "../../../access/conditions.js";
import type { ConditionalGrant } from "../../../access/decision.js";
import { APPROVAL_ID, APPROVAL_REASON } from "../../../approvals/exact-json.js";
import type { Condition } from "../../../config/policy.js";
import { itemsOf, membersOf, objectText, withMember } from "../../../envelope/json-text.js";
import { narrowed } from "./schema.js";

export function withApprovalId(tool: string, server: string): string {
  const description =
    "A person must approve each call. Get this id from the request_approval tool of the approvals server, with " +
    `server "${server}" and exactly the other arguments.`;
  // Not required: a call without it is told how to get one, where a client's own check would only fail.
  const property = JSON.stringify({ type: "string", description });
  return withMember(tool, ["inputSchema", "properties", APPROVAL_ID], property);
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
  return Object.entries(properties).reduce(
    (edited, [name, description]) =>
      withMember(edited, ["inputSchema", "properties", name], JSON.stringify({ type: "string", description })),
    withSentence(tool, sentence),
  );
}

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];

/** One of `alternatives` must hold for this argument. */
function withAlternatives(property: string, alternatives: readonly Condition[]): string {
  const members = membersOf(narrowed(property, alternatives));
  // It would tell a model that it may leave the argument out.
  members.delete("default");
  const words = distinct(alternatives.map(conditionInWords)).join(", or ");
  return withSentence(objectText(members), `For you, each value must be ${words}.`);
}

/**
 * Only what every grant asks of an argument goes into the schema, because model APIs refuse a tool with `anyOf` at
 * the top. An argument that the server does not declare is not added, which would loosen a closed schema.
 */
function withArguments(schema: string, grants: readonly ConditionalGrant[]): string {
  const members = membersOf(schema);
  const properties = membersOf(members.get("properties") ?? "");
  const required = new Set(itemsOf(members.get("required") ?? "").map((name): unknown => JSON.parse(name)));
  let isChanged = false;
  for (const [argument, property] of properties) {
    const alternatives = grants.flatMap(({ conditions }) => conditions.get(argument) ?? []);
    if (alternatives.length < grants.length || !property.startsWith("{")) continue;
    properties.set(argument, withAlternatives(property, alternatives));
    required.add(argument);
    isChanged = true;
  }
  members.set("properties", objectText(properties));
  members.set("required", JSON.stringify([...required]));
  return isChanged ? objectText(members) : schema;
}

/** The tool's description states the conditions in full, and its schema as much of them as it can. */
export function withConditions(tool: string, grants: readonly ConditionalGrant[]): string {
  const words = distinct(grants.map(({ conditions }) => conditionsInWords(conditions))).join("; or else ");
  const members = membersOf(withSentence(tool, `The gateway lets you call this only on conditions: ${words}.`));
  const schema = members.get("inputSchema");
  if (schema) members.set("inputSchema", withArguments(schema, grants));
  return objectText(members);
}
