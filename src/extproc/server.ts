import { X509Certificate } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createSecureContext } from "node:tls";
import { promisify } from "node:util";
import {
  logVerbosity,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  setLogVerbosity,
} from "@grpc/grpc-js";
import { HealthImplementation } from "grpc-health-check";
import { type Address, formatAddress } from "../base/address.js";
import { InputError, messageOf } from "../base/errors.js";
import { cannotListen, clearStaleSocket } from "../base/listen.js";
import { readText } from "../base/read-text.js";
import type { TlsFiles } from "../config/config.js";
import type { BodyBudget } from "./body-budget.js";
import { Conversation, type Seat } from "./conversation.js";
import { decodeMessage } from "./decode.js";
import type { Exchange } from "./exchange.js";
import { liftResetLimit } from "./grpc-internals.js";
import { PROCESS_PATH } from "./proto.js";

const MIB = 1024 * 1024;
/** What Envoy buffers for an HTTP/2 client when nobody has set a limit. */
const ENVOY_DEFAULT_BUFFER = 16 * MIB;
const LEAVE_EVERY_MS = 50;
/** Time for the last statuses to reach Envoy. */
const FLUSH_MS = 500;
const HEALTH_NAMES = ["", PROCESS_PATH.split("/")[1] as string];

// grpc-js would repeat our errors as plain text among the JSON lines.
setLogVerbosity(logVerbosity.NONE);

export interface Stage {
  readonly maxBodyBytes: number;
  readonly budget: BodyBudget;
  open(): Exchange;
  onFault(error: unknown): void;
}

/** Takes over `Process` calls ahead of grpc-js's Duplex stream, which costs more than the labelling does. */
function interceptor(stage: Stage, lasting: Set<Seat>): ServerInterceptor {
  const surroundings = { budget: stage.budget, lasting, onFault: stage.onFault };
  return ({ path }, call) =>
    new ServerInterceptingCall(
      call,
      path === PROCESS_PATH
        ? { start: () => call.start(new Conversation(call, stage.open(), surroundings)) }
        : undefined,
    );
}

function credentials(tls: TlsFiles | undefined): ServerCredentials {
  if (!tls) return ServerCredentials.createInsecure();
  const read = (file: string): Buffer => Buffer.from(readText(file));
  const pair = { cert_chain: read(tls.cert), private_key: read(tls.key) };
  const clientCa = tls.clientCa === undefined ? null : read(tls.clientCa);
  try {
    createSecureContext({ cert: pair.cert_chain, key: pair.private_key });
    if (clientCa) new X509Certificate(clientCa);
  } catch (error) {
    throw new InputError(`tls: ${messageOf(error)}; give PEM certificates, and the private key that matches cert`);
  }
  return ServerCredentials.createSsl(clientCa, [pair], clientCa !== null);
}

/** An ext_proc service, with gRPC health beside it. */
export class ExtProcServer {
  /** False where Envoy has to renew its connections often. */
  readonly survivesResets: boolean;
  private readonly server: Server;
  private readonly lasting = new Set<Seat>();
  private readonly health = new HealthImplementation(Object.fromEntries(HEALTH_NAMES.map((name) => [name, "SERVING"])));

  constructor(stage: Stage) {
    this.server = new Server({
      "grpc.enable_channelz": 0,
      // Above Envoy's limit, so that a body too large gets a 413 and not a gRPC error.
      "grpc.max_receive_message_length": Math.max(stage.maxBodyBytes, ENVOY_DEFAULT_BUFFER) + 2 * MIB,
      interceptors: [interceptor(stage, this.lasting)],
    });
    this.survivesResets = liftResetLimit(this.server);
    const encoded = (bytes: Buffer): Buffer => bytes;
    this.server.register(PROCESS_PATH, () => {}, encoded, decodeMessage, "bidi");
    this.health.addToServer(this.server);
  }

  /** Returns the address with the port that was given out. */
  async listen(key: string, address: Address, tls: TlsFiles | undefined): Promise<Address> {
    const bind = promisify(this.server.bindAsync.bind(this.server));
    const security = credentials(tls);
    await clearStaleSocket(address);
    const port = await bind(formatAddress(address), security).catch(cannotListen(key, address));
    return "path" in address ? address : { ...address, port };
  }

  /** Fails health checks, and goes on serving. */
  drain(): void {
    for (const name of HEALTH_NAMES) this.health.setStatus(name, "NOT_SERVING");
  }

  /** Takes no new calls, and waits up to `timeoutMs` for the open ones. */
  async close(timeoutMs: number): Promise<void> {
    const closed = new Promise((resolve) => this.server.tryShutdown(resolve));
    const leave = (lastChance: boolean): void => {
      for (const { conversation } of this.lasting) conversation?.leave(lastChance);
    };
    const leaving = setInterval(leave, LEAVE_EVERY_MS, false);
    await Promise.race([closed, setTimeout(timeoutMs)]);
    clearInterval(leaving);
    if (this.lasting.size === 0) return;
    leave(true);
    await Promise.race([closed, setTimeout(FLUSH_MS)]);
  }
}
