// What the A2A steps share: one reading of the request's ids, and one of each document of the reply.
import { Frame } from "../../a2a/grpc/frame.js";
import { type Rpc, rpcOf } from "../../a2a/grpc/shapes.js";
import { A2A_JSONRPC_METHODS, A2A_SENDS, needsTask } from "../../a2a/methods.js";
import { ERROR_KEYS, type Facts, factsIn, REPLY_KEYS } from "../../a2a/reply-facts.js";
import { type IdProblem, RequestIds } from "../../a2a/request-ids.js";
import type { Key } from "../../envelope/keys.js";
import { ANONYMOUS, a2aOwnerOf } from "../../identity/principal.js";
import { readingsOf } from "../../routing/path-readings.js";
import { placeOf } from "../../routing/place.js";
import { Owners } from "../../store/owners.js";
import type { GateCall } from "../call.js";
import type { Document } from "../reply/judge.js";
import type { CallReader, Step } from "../step.js";

/** Its page token is put back in its decompressed form, and no budget counts that. */
const MAX_LIST_REQUEST_BYTES = 64 * 1024;

export interface A2aRequest {
  readonly body: Uint8Array;
  /** Why the ids in the body cannot be trusted. */
  readonly problem: IdProblem | undefined;
}

export interface A2aMessage {
  readonly document: Document;
  readonly status: number;
  readonly isError: boolean;
  /** Undefined if an id cannot be read. */
  readonly facts: readonly Facts[] | undefined;
}

export type A2aStep = Step<A2aRequest, A2aMessage>;

export class A2aReader implements CallReader<A2aRequest, A2aMessage> {
  readonly readsBody = true;
  /** False for an extension, `other` and gRPC that is not protobuf, whose ids the gate cannot find. */
  readonly isKnownOperation: boolean;
  readonly isJsonRpc: boolean;
  /** Undefined unless the call is a known operation over gRPC. */
  readonly rpc: Rpc | undefined;
  readonly isSend: boolean;
  readonly ownership: "enforce" | "observe" | "off";
  /** The caller's records at this agent. Undefined with no store or no caller. */
  readonly owners: Owners | undefined;
  /** Those of the path and the query from the start, and those of the body once it has been read. */
  readonly ids: RequestIds;
  /** Why the ids in the path or the query cannot be trusted. */
  readonly headProblem: IdProblem | undefined;
  /** The last state that the reply showed, else `ok` or `error`. The outcome step keeps it. */
  outcome = "none";

  constructor(readonly call: GateCall) {
    const { method, labels, headers, target, services } = call;
    this.rpc = rpcOf(labels, headers.get("content-type"));
    this.isKnownOperation = labels.a2a_binding === "grpc" ? this.rpc !== undefined : A2A_JSONRPC_METHODS.has(method);
    this.isJsonRpc = labels.a2a_binding === "jsonrpc";
    this.isSend = A2A_SENDS.has(method);
    const ownership = services.store && method !== "GetExtendedAgentCard" ? (target?.ownership ?? "enforce") : "off";
    this.ownership = ownership === "auto" ? "enforce" : ownership;
    this.owners = ownersOf(call);
    this.ids = new RequestIds(method);
    this.headProblem = this.isKnownOperation ? this.readHead() : undefined;
  }

  async readRequest(body: Uint8Array): Promise<A2aRequest> {
    return { body, problem: this.isKnownOperation ? await this.readBody(body) : undefined };
  }

  /** A list is about no one task, so only its error is read. */
  watchedKeys(): Key {
    return this.call.method === "ListTasks" ? ERROR_KEYS : REPLY_KEYS;
  }

  readMessage(document: Document, status: number): A2aMessage {
    const error = document.root.get("error");
    return {
      document,
      status,
      isError: status >= 300 || (error !== undefined && error.value !== null),
      facts: document.hasRepeatedKey ? undefined : factsIn(document.root),
    };
  }

  private readBody(body: Uint8Array): Promise<IdProblem | undefined> {
    if (!this.rpc) return this.ids.readBody(body, this.isJsonRpc);
    const { config, headers, method } = this.call;
    const maxBytes = method === "ListTasks" ? MAX_LIST_REQUEST_BYTES : config.maxBodyBytes;
    return this.ids.readFrame(body, new Frame(this.rpc.request, headers.get("grpc-encoding"), maxBytes));
  }

  private readHead(): IdProblem | undefined {
    const { config, headers, labels, method, path, query } = this.call;
    if (labels.a2a_binding !== "rest" || !needsTask(method)) return this.ids.readQuery(query);
    const belowAgent = placeOf(config, String(headers.get(":authority")), path)?.rest ?? path;
    return this.ids.readPath(belowAgent, readingsOf(belowAgent)) ?? this.ids.readQuery(query);
  }
}

function ownerOf({ caller, principal, target }: GateCall): string | undefined {
  if (caller) return a2aOwnerOf(principal, caller);
  return principal === ANONYMOUS && target?.ownership === "auto" ? principal.key : undefined;
}

function ownersOf(call: GateCall): Owners | undefined {
  const { name, config, services } = call;
  const owner = ownerOf(call);
  return owner && services.store && config.gate
    ? new Owners(services.store, name, owner, config.gate.idleMs)
    : undefined;
}
