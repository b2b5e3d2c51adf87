// ListTasks over gRPC: the agent's token in a request, and a page taken apart and put together.
import protobuf from "protobufjs";
import { Fields, type Shape, WIRE_TYPES } from "./fields.js";
import { framed, messageIn } from "./frame.js";
import { type Rpc, TASK } from "./shapes.js";

const TASKS = 1;
const NEXT_TOKEN = 2;
const PAGE_SIZE = 3;
const TOTAL_SIZE = 4;
const PAGE: Shape = {
  [TASKS]: { type: "text" },
  [NEXT_TOKEN]: { type: "text", name: "nextPageToken" },
  [PAGE_SIZE]: { type: "int" },
  [TOTAL_SIZE]: { type: "int" },
};

/** A field of a page as the agent wrote it, with its tag. */
type Written = Uint8Array;

export interface GrpcPage {
  readonly tasks: readonly Written[];
  readonly token: string;
  /** The fields that are unknown here. */
  readonly others: readonly Written[];
}

function written(number: number, value: string | number): Written {
  const writer = protobuf.Writer.create().uint32(
    (number << 3) | WIRE_TYPES[typeof value === "string" ? "text" : "int"],
  );
  return (typeof value === "string" ? writer.string(value) : writer.int32(value)).finish();
}

function fieldsOf(message: Uint8Array, shape: Shape): Fields | undefined {
  const fields = new Fields(shape);
  fields.push(message);
  fields.end();
  return fields.fault ? undefined : fields;
}

/** Of two values in one field, protobuf takes the last. */
export function withPageToken({ request }: Rpc, frame: Uint8Array, token: string): Buffer {
  const [number] = Object.entries(request).find(([, { name }]) => name === "pageToken") ?? [];
  return framed([messageIn(frame), written(Number(number), token)]);
}

/** Undefined if it is no page. */
export function readPage(message: Uint8Array): GrpcPage | undefined {
  const root = fieldsOf(message, PAGE)?.root;
  if (!root) return undefined;
  const tasks: Written[] = [];
  const others: Written[] = [];
  for (const reader = protobuf.Reader.create(message); reader.pos < reader.len; ) {
    const start = reader.pos;
    const tag = reader.uint32();
    const field = message.subarray(start, reader.skipType(tag & 7).pos);
    if (tag >>> 3 === TASKS) tasks.push(field);
    else if (!PAGE[tag >>> 3]) others.push(field);
  }
  return { tasks, token: String(root.get("nextPageToken")?.value ?? ""), others };
}

const LISTED_TASK: Shape = { [TASKS]: { type: TASK, name: "task" } };

/** Undefined unless the task has exactly one id. */
export function idOfListed(task: Written): string | undefined {
  return fieldsOf(task, LISTED_TASK)?.root.get("task", "taskId")?.value as string | undefined;
}

export function writePage({ tasks, token, others }: GrpcPage, total: number, version: string | undefined): Buffer {
  // In v0.3 the Go SDK has the total where v1.0 has the page's size.
  const sizes = [written(PAGE_SIZE, version === "0.3" ? total : tasks.length), written(TOTAL_SIZE, total)];
  return framed([...tasks, written(NEXT_TOKEN, token), ...sizes, ...others]);
}
