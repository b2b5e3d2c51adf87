// ListTasks over gRPC: the agent's token in a request, and a page taken apart and put together.
import protobuf from "protobufjs";
import { Fields, WIRE_TYPES, type WireShape } from "./fields.js";
import { framed, messageIn } from "./frame.js";
import { type Rpc, TASK } from "./shapes.js";

const Page = protobuf
  .parse(`syntax = "proto3";
    message Page { repeated bytes tasks = 1; string token = 2; int32 size = 3; int32 total = 4; }`)
  .root.lookupType("Page");
/** protobufjs does not check wire types, so a page must fit this first. */
const PAGE: WireShape = {
  1: { type: "text" },
  2: { type: "text", name: "token" },
  3: { type: "int" },
  4: { type: "int" },
};

export interface GrpcPage {
  /** Each as the agent wrote it. */
  readonly tasks: readonly Uint8Array[];
  readonly token: string;
}

function fieldsOf(message: Uint8Array, shape: WireShape): Fields | undefined {
  const fields = new Fields(shape);
  fields.push(message);
  fields.end();
  return fields.fault ? undefined : fields;
}

/** Of two values in one field, protobuf takes the last. */
export function withPageToken({ request }: Rpc, frame: Uint8Array, token: string): Buffer {
  const [number] = Object.entries(request).find(([, { name }]) => name === "pageToken") ?? [];
  const tag = (Number(number) << 3) | WIRE_TYPES.text;
  return framed([messageIn(frame), protobuf.Writer.create().uint32(tag).string(token).finish()]);
}

/** Undefined if it is no page. */
export function readPage(message: Uint8Array): GrpcPage | undefined {
  return fieldsOf(message, PAGE) && (Page.decode(message) as unknown as GrpcPage);
}

/** Undefined unless the task has exactly one id. */
export function idOfListed(task: Uint8Array): string | undefined {
  return fieldsOf(task, TASK)?.root.get("taskId")?.value as string | undefined;
}

/** A page is built anew, so that a field which is unknown here cannot give a task away. */
export function writePage({ tasks, token }: GrpcPage, total: number, version: string | undefined): Buffer {
  // In v0.3 the Go SDK has the total where v1.0 has the page's size.
  return framed([Page.encode({ tasks, token, size: version === "0.3" ? total : tasks.length, total }).finish()]);
}
