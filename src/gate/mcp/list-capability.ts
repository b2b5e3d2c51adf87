// The official TypeScript clients heed a list's changes only if the server declares that it announces them. The gate
// announces its own, so it declares that for the server.
import { withMember } from "../../envelope/json-text.js";
import { isObject } from "../../envelope/parsed.js";
import { canBeCut } from "../standing.js";
import { editingDemand } from "./demands.js";
import { CHANGING_LISTS } from "./list-state.js";
import type { McpReader, McpStep } from "./reader.js";

const HANDSHAKES: readonly string[] = ["initialize", "server/discover"];

/** This is how the official Python server says that it would answer `subscriptions/listen` with an error. */
function takesNoListen(capabilities: unknown): boolean {
  const flags = Object.values(Object(capabilities)).map((each) => (isObject(each) ? each.listChanged : undefined));
  return flags.includes(false) && !flags.includes(true);
}

/** Undefined if the result needs no edit. A list that the server does not offer stays undeclared. */
function declaring(json: string, method: string): string | undefined {
  const capabilities = JSON.parse(json).result?.capabilities;
  if (method === "server/discover" && takesNoListen(capabilities)) return undefined;
  const lists = CHANGING_LISTS.filter((list) => isObject(capabilities?.[list]) && !capabilities[list].listChanged);
  if (lists.length === 0) return undefined;
  return lists.reduce((each, list) => withMember(each, ["result", "capabilities", list, "listChanged"], "true"), json);
}

export function listCapability({ call, session, isResuming }: McpReader): McpStep | undefined {
  if (!canBeCut(call)) return undefined;
  // On HTTP+SSE, the handshake's result is the first on the stream.
  if (!HANDSHAKES.includes(call.method) && !session.mayOpenOldTransport) return undefined;
  let isAwaited = true;
  return {
    readsReply: true,
    beginReply: () => editingDemand(call),
    // A server's icons can make the result large.
    mayPassEarly: ({ document }) => !isAwaited || isResuming || document.hasPassed || !document.root.get("result"),
    async read({ document }) {
      if (!isAwaited || !document.root.get("result")) return undefined;
      isAwaited = false;
      const json = await document.json();
      const edited = json && declaring(json, call.method);
      return edited ? { kind: "edit", json: edited } : undefined;
    },
  };
}
