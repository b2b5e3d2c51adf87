// Responses that stay open: a backend that leaves each one to the test, and a client that notes how it ends.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer, request as http1 } from "node:http";
import { connect, createServer as createHttp2Server } from "node:http2";
import { stringify } from "yaml";
import { serve, until, type Waybill } from "../harness/processes.js";
import type { Request } from "./http.js";

export const EVENTS = { "content-type": "text/event-stream" };
export const event = (value: object, id?: string) => `${id ? `id: ${id}\n` : ""}data: ${JSON.stringify(value)}\n\n`;
export const notice = (data: unknown, id?: string) =>
  event({ jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data } }, id);

/** Answers nothing by itself. `held` has each response under its request's `x-stream`. */
export async function startHolder() {
  const held = new Map<string, { response; body: string; headers; isClosed: boolean; closedAt?: number }>();
  const handle = (request, response) => {
    const upstream = { response, body: "", headers: request.headers, isClosed: false };
    response.on("close", () => Object.assign(upstream, { isClosed: true, closedAt: Date.now() }));
    request.on("data", (chunk) => Object.assign(upstream, { body: upstream.body + chunk }));
    request.on("end", () => held.set(request.headers["x-stream"], upstream));
  };
  const servers = [createServer({ keepAliveTimeout: 600_000 }, handle), createHttp2Server(handle)];
  const [url, http2Url] = await Promise.all(servers.map((server) => serve(server.unref())));
  return { held, url, http2Url };
}

/** `ending` is set once the response is over. HTTP/2 is for gRPC. */
export function openStream(origin: string, { path, verb = "POST", body, ...request }: Request, overHttp2 = false) {
  const id = randomUUID();
  const headers = { ...(body && { "content-type": "application/json" }), ...request.headers, "x-stream": id };
  const seen = {
    id,
    status: undefined as number | undefined,
    headers: {},
    body: "",
    ending: undefined as "complete" | "reset" | undefined,
    endedAt: 0,
    incoming: undefined,
    close: () => {},
  };
  const end = (isComplete: boolean) => {
    seen.ending ??= isComplete ? "complete" : "reset";
    seen.endedAt ||= Date.now();
  };
  const read = (incoming) => {
    seen.incoming = incoming;
    incoming.on("error", () => {}).on("data", (chunk) => Object.assign(seen, { body: seen.body + chunk }));
  };
  if (overHttp2) {
    const session = connect(origin).on("error", () => end(false));
    const stream = session.request({ ":method": verb, ":path": path, ...headers }, { endStream: false });
    read(stream.end(body));
    stream.on("response", (fields) => Object.assign(seen, { status: fields[":status"], headers: fields }));
    stream.on("trailers", (fields) => Object.assign(seen.headers, fields));
    stream.on("close", () => {
      // Envoy 1.36 resets with no error code, which a gRPC client takes for a failure too.
      end("grpc-status" in seen.headers);
      session.destroy();
    });
    seen.close = () => session.destroy();
  } else {
    const outgoing = http1(origin, { path, method: verb, headers, agent: false }, (incoming) => {
      Object.assign(seen, { status: incoming.statusCode, headers: incoming.headers });
      read(incoming.on("close", () => end(incoming.complete)));
    });
    outgoing.on("error", () => end(false)).end(body);
    seen.close = () => void outgoing.destroy();
  }
  return seen;
}

export type OpenStream = ReturnType<typeof openStream>;

/** The JSON of a stream's last event, with the event's name. */
export function lastEventOf({ body }: OpenStream) {
  const [, name, json] = /event: (\w+)\ndata: (.*)\n\n$/.exec(body) ?? [];
  return json && { name, ...JSON.parse(json) };
}

/** Resolves when every replica has this config in force. */
export async function reload(file: string, config: object, replicas: readonly Waybill[]) {
  const counts = () => replicas.map(({ lines }) => lines.filter(({ msg }) => msg === "config reloaded").length);
  const before = counts();
  writeFileSync(file, `${stringify(config)}# ${randomUUID()}\n`);
  for (const { child } of replicas) child.kill("SIGHUP");
  await until("the reload", () => counts().every((count, index) => count > before[index]), 20_000);
}
