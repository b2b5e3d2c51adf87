// Clients that send a request exactly as it is written; fetch would tidy paths and forbid headers.
import { request as http1 } from "node:http";
import { connect } from "node:http2";
import { text } from "node:stream/consumers";

export interface Request {
  path: string;
  verb?: string;
  host?: string;
  headers?: Record<string, string | string[]>;
  body?: string | Uint8Array;
  trailers?: Record<string, string>;
  /** Sends no Content-Length. */
  chunked?: boolean;
}

export interface Reply {
  status: number;
  headers: Record<string, unknown>;
  body: string;
}

export const rpc = (method, params?, id: unknown = 1) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
export const toolCall = (name, args = {}) => rpc("tools/call", { name, arguments: args });
export const grpcFrame = (payload = "") => Buffer.concat([Buffer.of(0, 0, 0, 0, payload.length), Buffer.from(payload)]);

/** A request of exactly `size` bytes whose method comes last. */
export function sizedBody(size: number, method = "CancelTask") {
  const [head, tail] = ['{"jsonrpc":"2.0","id":1,"params":{"data":"', `"},"method":"${method}"}`];
  return head + "A".repeat(size - head.length - tail.length) + tail;
}

function headersOf({ headers, body, chunked }: Request) {
  const length = body === undefined || chunked ? {} : { "content-length": String(Buffer.byteLength(body)) };
  return { ...(body === undefined ? {} : { "content-type": "application/json" }), ...length, ...headers };
}

export function send(origin: string, request: Request, agent?): Promise<Reply> {
  const { path, verb = "POST", host, body } = request;
  const headers = { ...headersOf(request), ...(host && { host }) };
  return new Promise((resolve, reject) => {
    const outgoing = http1(origin, { path, method: verb, headers, agent: agent ?? false }, (incoming) => {
      text(incoming).then((body) => resolve({ status: incoming.statusCode, headers: incoming.headers, body }), reject);
    }).on("error", reject);
    if (body !== undefined) outgoing.write(body);
    outgoing.end();
  });
}

/** Like `send`, but gives what has arrived when the reply is cut, even before its headers. */
export function receive(origin: string, request: Request): Promise<{ status?: number; body: string; isCut: boolean }> {
  const { path, verb = "POST", body } = request;
  const received = { status: undefined, body: "", isCut: true };
  return new Promise((resolve, reject) => {
    const outgoing = http1(origin, { path, method: verb, headers: headersOf(request), agent: false }, (incoming) => {
      received.status = incoming.statusCode;
      incoming.on("data", (chunk) => {
        received.body += chunk;
      });
      incoming.on("error", () => {}).on("close", () => resolve({ ...received, isCut: !incoming.complete }));
    });
    outgoing.on("error", (error) => (error.code === "ECONNRESET" ? resolve(received) : reject(error))).end(body);
  });
}

/** Trailers that follow no body go straight after the headers, with no DATA frame. */
export async function sendHttp2(origin: string, request: Request): Promise<Reply> {
  const { path, verb = "POST", host = "gateway", body, trailers } = request;
  const session = connect(origin, { maxSessionMemory: 100 });
  try {
    const head = { ":method": verb, ":path": path, ":authority": host, ...headersOf(request) };
    const stream = session.request(head, { endStream: body === undefined && !trailers, waitForTrailers: !!trailers });
    stream.on("wantTrailers", () => stream.sendTrailers(trailers));
    if (body !== undefined || trailers) stream.end(body);
    return await new Promise((resolve, reject) => {
      let headers = {};
      let received = "";
      session.on("error", reject);
      stream.on("response", (fields) => Object.assign(headers, fields));
      stream.on("trailers", (fields) => {
        headers = { ...headers, ...fields };
      });
      stream.on("data", (chunk) => {
        received += chunk;
      });
      stream.on("error", reject).on("end", () => resolve({ status: headers[":status"], headers, body: received }));
    });
  } finally {
    session.destroy();
  }
}
