// The gate knows only the sessions that it has seen a server open.
import { randomUUID } from "node:crypto";
import { until } from "../harness/processes.js";
import { answering } from "./approvals.js";
import { rpc } from "./http.js";

/** As the official TypeScript server says it. */
export const SESSION_NOT_FOUND = answering({ id: null, error: { code: -32001, message: "Session not found" } }, 404);

/** An answer of a puppet that gives out this id. */
export const opening =
  (id: string | string[], status = 200) =>
  (request, response) => {
    response.setHeader("mcp-session-id", id);
    answering({ result: {} }, status)(request, response);
  };

/**
 * Has the puppet open a session for the caller as whom `send` calls, and leaves the puppet as it was. Gives the header
 * with which that caller then names the session.
 */
export async function openSession(puppet, send, path: string, id: string = randomUUID()) {
  const { answer } = puppet;
  puppet.answer = opening(id);
  const { headers } = await send({ path, body: rpc("initialize") });
  puppet.answer = answer;
  puppet.requests.pop();
  return { "mcp-session-id": headers["mcp-session-id"] as string };
}

/** The same for `gateWith`, which has no backend. */
export async function holdSession(gate, steps, who, path: string, id: string) {
  const { runner, answer } = await gate.begin(steps, who, { path, body: rpc("initialize") });
  await runner.checkReplyHead(200, new Map([["mcp-session-id", id]]));
  await answer("");
}

/** Opens an HTTP+SSE stream through Envoy, on which the puppet announces this address. `path` is where it says to post. */
export async function openStream(puppet, url: string, headers, announced: string, event = "endpoint") {
  let isClosed = false;
  puppet.answer = (_, response) => {
    response.on("close", () => {
      isClosed = true;
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`event: ${event}\r\ndata: ${announced}\r\n\r\n`);
  };
  const reader = (await fetch(url, { headers })).body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (!/\n\r?\n$/.test(text)) {
    const { value, done } = await reader.read();
    if (done) break;
    text += value;
  }
  async function close() {
    await reader.cancel();
    await until("the stream's end", () => isClosed);
  }
  return { text, path: /^event: endpoint\s+data: (\S+)/.exec(text)?.[1], close };
}
