// The labels that a call behind the rules must have. They come from how the call was made and where it arrived.
import { isDeepStrictEqual } from "node:util";
import { LABELLED } from "../../support/cases.js";
import { asHeaders, reserved } from "../../support/stack.js";

/** The versions and the binding are left to the traffic with no rules. The approval's headers are no labels. */
const UNCHECKED = /-(version|binding|approval-id|approver)$/;

const READ_METHODS = new Set(
  LABELLED.flatMap(({ labels }) => [
    labels.mcp_access === "read" && `mcp ${labels.mcp_method}`,
    labels.a2a_access === "read" && `a2a ${labels.a2a_method}`,
  ]),
);

function accessOf({ protocol, method, tool }, name, settings) {
  if (tool === undefined) return READ_METHODS.has(`${protocol} ${method}`) ? "read" : "write";
  const mark = settings.mcp.servers[name]?.tools[tool];
  return mark?.access ?? mark;
}

function dueLabels(asks, name, settings) {
  const { protocol, method, tool, prompt } = asks;
  const access = accessOf(asks, name, settings);
  if (protocol === "a2a") return { a2a_agent: name, a2a_method: method, a2a_access: access };
  const item = { ...(tool && { mcp_toolname: tool }), ...(prompt && { mcp_promptname: prompt }) };
  return { mcp_servername: name, mcp_method: method, mcp_access: access, ...item };
}

/** Each name's backend is at /PROTOCOL/NAME, so the path of an arrival says whose it is. */
export function hasDueLabels({ path, headers }, asks, editions) {
  const [, protocol, name] = path.split("/");
  const got = Object.fromEntries(Object.entries(reserved(headers)).filter(([header]) => !UNCHECKED.test(header)));
  const fits = ({ settings }) => isDeepStrictEqual(got, asHeaders(dueLabels(asks, name, settings)));
  return protocol === asks.protocol && editions.some(fits);
}
