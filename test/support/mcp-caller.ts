// One caller of one MCP server, in any version. Unlike an SDK's client it sends any id, and keeps every byte that it gets.
import { request } from "node:http";
import { until } from "../harness/processes.js";

const WAIT_MS = 20_000;
let calls = 0;

/** Where a request belongs: in the session with this id, at the address that HTTP+SSE has announced, or nowhere. */
export interface Place {
  session?: string;
  endpoint?: string;
}

/** A response, as far as it has come. */
export class Received {
  status: number;
  headers = {};
  body = "";
  isOver = false;
  drop: () => void;

  private get events(): string[] {
    return this.body.replaceAll("\r\n", "\n").split("\n\n").slice(0, -1);
  }

  /** The value of this field, in each complete event that has it. */
  field(name: string): string[] {
    return this.events.flatMap((event) => event.match(new RegExp(`^${name}: ?(.+)$`, "m"))?.[1] ?? []);
  }

  get messages() {
    const texts = this.isOver && this.body.startsWith("{") ? [this.body] : this.field("data");
    return texts.filter((text) => text.startsWith("{")).map((text) => JSON.parse(text));
  }
}

export class McpCaller {
  readonly received: Received[] = [];
  readonly place: Place = {};
  standing: Received;

  constructor(
    readonly name: string,
    private readonly url: string,
    readonly version: string,
    private readonly bearer: object,
  ) {}

  get messages() {
    return this.received.flatMap(({ messages }) => messages);
  }

  get transcript(): string {
    return this.received.map(({ status, headers, body }) => `${status} ${JSON.stringify(headers)}\n${body}`).join("\n");
  }

  /** Gives the response once it has begun. */
  send(method: string, place: Place, more = {}, body?: string): Promise<Received> {
    const headers = {
      accept: "application/json, text/event-stream",
      ...this.bearer,
      ...(body && { "content-type": "application/json" }),
      ...(this.version >= "2025-06-18" && { "mcp-protocol-version": this.version }),
      ...(place.session && { "mcp-session-id": place.session }),
      ...more,
    };
    const received = new Received();
    this.received.push(received);
    return new Promise((resolve, reject) => {
      const outgoing = request(
        new URL(place.endpoint ?? "", this.url),
        { method, headers, agent: false },
        (incoming) => {
          Object.assign(received, { status: incoming.statusCode, headers: incoming.headers });
          incoming.setEncoding("utf8").on("data", (chunk) => {
            received.body += chunk;
          });
          incoming.on("error", () => {}).on("close", () => Object.assign(received, { isOver: true }));
          resolve(received);
        },
      );
      received.drop = () => outgoing.destroy();
      outgoing.on("error", reject).end(body);
    });
  }

  post(message, place = this.place): Promise<Received> {
    const { method, params } = message;
    if (this.version < "2026" || !method) {
      return this.send("POST", place, {}, JSON.stringify({ jsonrpc: "2.0", ...message }));
    }
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": this.version,
      "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
      ...params?._meta,
    };
    const name = params?.name ?? params?.taskId;
    const body = JSON.stringify({ jsonrpc: "2.0", ...message, params: { ...params, _meta } });
    return this.send("POST", place, { "mcp-method": method, ...(name && { "mcp-name": name }) }, body);
  }

  resume(eventId: string, place = this.place): Promise<Received> {
    return this.send("GET", { session: place.session }, { "last-event-id": eventId });
  }

  /** No other request has this id. */
  newId(): string {
    return `${this.name}-${++calls}`;
  }

  /** Gives the answer, on whichever stream it comes. */
  async call(method: string, params = {}) {
    const id = this.newId();
    await this.post({ id, method, params });
    return this.message(`the answer to ${method}`, (message) => message.id === id);
  }

  message(what: string, matches: (message) => unknown) {
    return this.wait(what, () => this.messages.find(matches));
  }

  /** The error shows all that the caller has got. */
  wait<Value>(what: string, look: () => Value | Promise<Value>) {
    return until(what, look, WAIT_MS).catch((error) => {
      throw new Error(`${this.name} ${error.message}, and got:\n${this.transcript}`);
    });
  }

  /** Does the version's handshake, and opens the session's standing stream. */
  async connect(): Promise<void> {
    if (this.version >= "2026") return;
    if (this.version === "2024-11-05") {
      this.standing = await this.send("GET", {});
      this.place.endpoint = await this.wait("the endpoint", () => this.standing.field("data")[0]);
    }
    const clientInfo = { name: "caller", version: "1" };
    await this.call("initialize", { protocolVersion: this.version, capabilities: { sampling: {} }, clientInfo });
    this.place.session = this.received.at(-1).headers["mcp-session-id"];
    await this.post({ method: "notifications/initialized" });
    if (this.place.session) this.standing = await this.send("GET", this.place);
  }

  hangUp(): void {
    for (const each of this.received) each.drop();
  }
}
