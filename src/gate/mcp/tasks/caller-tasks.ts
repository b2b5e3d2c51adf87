// One call's view of its caller's tasks on its server.
import { foldedId } from "../../../mcp/rpc-id.js";
import type { Holding, Holdings } from "../../../store/holdings.js";
import { unlessObserved } from "../../access.js";
import type { GateCall } from "../../call.js";
import type { Refusal } from "../../decision.js";
import type { CallOrigin } from "../pending-call.js";
import type { McpReader } from "../reader.js";
import { assumedOrigin, GRANT_LOST, obstacleTo } from "./origin.js";

export class CallerTasks {
  /** The call, as the config in force reads it. */
  now: GateCall;
  /** Callers with no identity are all one, so theirs is each task that has no record. */
  readonly isRecorded: boolean;
  /** What the call's answer comes from: the call itself if it may begin a task, or the origin of the task that it names. */
  origin: CallOrigin | undefined;
  private readonly holdings: Holdings | undefined;
  private assumed: CallOrigin | undefined;

  constructor(private readonly mcp: McpReader) {
    this.now = mcp.call;
    this.holdings = mcp.call.services.holdings;
    this.isRecorded = this.holdings !== undefined && (mcp.makesPrivate || mcp.guarded !== undefined);
  }

  /** Undefined for another caller's task and for an unknown one alike. */
  async originOf(id: string): Promise<CallOrigin | undefined> {
    if (this.isRecorded) return parsed(await this.holdings?.find(this.task(id)));
    if (await this.isAnothers(id)) return undefined;
    this.assumed ??= assumedOrigin(this.mcp.call);
    return this.assumed;
  }

  async isAnothers(id: string): Promise<boolean> {
    return (await this.holdings?.isAnothers(this.task(id))) === true;
  }

  /** Makes the task the caller's, durably. False if the id is another's, or has a record that would let input in. */
  async begin(id: string, origin: CallOrigin): Promise<boolean> {
    if (!this.isRecorded) return true;
    const first = parsed(await this.holdings?.claim(this.task(id), JSON.stringify(origin)));
    return first !== undefined && (first.takesNoInput === true || !origin.takesNoInput);
  }

  /** Why the caller may not reach a task of its own. */
  refusalFor(origin: CallOrigin): Refusal | undefined {
    const obstacle = obstacleTo(this.now, origin);
    return obstacle === GRANT_LOST ? unlessObserved(this.now, obstacle) : obstacle;
  }

  /**
   * In a session, the answer to a request can come on another stream, through another replica. This leaves word of what
   * it will answer. False if another call in the session has left other word under the same id.
   */
  async announce(rpcId: unknown, origin: CallOrigin): Promise<boolean> {
    const request = this.request(rpcId);
    const data = JSON.stringify(origin);
    return !request || (await this.holdings?.claim(request, data)) === data;
  }

  async announced(rpcId: unknown): Promise<CallOrigin | undefined> {
    const request = this.request(rpcId);
    return request && parsed(await this.holdings?.find(request));
  }

  /** The request has its answer. */
  async withdraw(rpcId: unknown): Promise<void> {
    const request = this.request(rpcId);
    if (request && this.holdings) await this.mcp.call.services.attempt(this.holdings.release(request));
  }

  private task(id: string): Holding {
    const { name, principal } = this.mcp.call;
    return { kind: "task", scope: name, id, owner: principal.key };
  }

  private request(rpcId: unknown): Holding | undefined {
    const { key } = this.mcp.session;
    if (key === undefined || !this.isRecorded) return undefined;
    return { ...this.task(JSON.stringify([key, foldedId(rpcId)])), kind: "task request" };
  }
}

function parsed(data: string | undefined): CallOrigin | undefined {
  return data === undefined ? undefined : JSON.parse(data);
}
