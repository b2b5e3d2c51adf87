// What the gate has to know of A2A's protobuf messages: where the ids are, and how a request is nested.
import type { Label } from "../../contract/labels.js";
import { A2A_STREAMS, type A2aOperation } from "../methods.js";
import type { WireField, WireShape } from "./fields.js";

const TEXT: WireField = { type: "text" };
const INT: WireField = { type: "int" };
const text = (name: string): WireField => ({ type: "text", name });
const message = (type: WireShape, name?: string): WireField => (name ? { type, name } : { type });

const TASK_ID = text("taskId");
const CONTEXT_ID = text("contextId");
const PAGE_TOKEN = text("pageToken");
/** v0.3 names a task as `tasks/ID`, and a push config as `tasks/ID/pushNotificationConfigs/ID`. */
const RESOURCE = text("name");

// A request is checked to its full depth. The TypeScript SDK ends an inner message at a zero byte, and reads the rest
// of it as fields of the outer one, so a part could bring a task id with it.

const valueFields: Record<number, WireField> = { 1: INT, 2: { type: "double" }, 3: TEXT, 4: INT };
const JSON_VALUE = message(valueFields);
const JSON_OBJECT = message({ 1: message({ 1: TEXT, 2: JSON_VALUE }) });
Object.assign(valueFields, { 5: JSON_OBJECT, 6: message({ 1: JSON_VALUE }) });

const TIME = message({ 1: INT, 2: INT });
const WEBHOOK_AUTH = message({ 1: TEXT, 2: TEXT });

function sentMessage(part: WireShape): WireField {
  const ids = { 1: text("messageId"), 2: CONTEXT_ID, 3: TASK_ID, 8: { ...text("referenceTaskIds"), isList: true } };
  return message({ ...ids, 4: INT, 5: message(part), 6: JSON_OBJECT, 7: TEXT }, "message");
}

const sendOptions = (webhook: WireField): WireField =>
  message({ 1: TEXT, 2: webhook, 3: INT, 4: INT }, "configuration");

const PUSH_CONFIG: WireShape = { 1: TEXT, 2: TEXT, 3: TASK_ID, 4: TEXT, 5: TEXT, 6: WEBHOOK_AUTH };
const SEND: WireShape = {
  1: TEXT,
  2: sentMessage({ 1: TEXT, 2: TEXT, 3: TEXT, 4: JSON_VALUE, 5: JSON_OBJECT, 6: TEXT, 7: TEXT }),
  3: sendOptions(message(PUSH_CONFIG, "taskPushNotificationConfig")),
  4: JSON_OBJECT,
};

const OLD_WEBHOOK = message({ 1: TEXT, 2: TEXT, 3: TEXT, 4: WEBHOOK_AUTH });
const OLD_FILE = message({ 1: TEXT, 2: TEXT, 3: TEXT, 4: TEXT });
const OLD_SEND: WireShape = {
  1: sentMessage({ 1: TEXT, 2: OLD_FILE, 3: message({ 1: JSON_OBJECT }), 4: JSON_OBJECT }),
  2: sendOptions(OLD_WEBHOOK),
  3: JSON_OBJECT,
};
/** The release candidate of v1.0 has v0.3's package, and takes the task from field 3. */
const OLD_PUSH_NAME: WireShape = { 1: RESOURCE, 3: TASK_ID };

type ByOperation = Readonly<Record<A2aOperation, WireShape>>;

const REQUESTS: ByOperation = {
  SendMessage: SEND,
  SendStreamingMessage: SEND,
  GetTask: { 1: TEXT, 2: TASK_ID, 3: INT },
  ListTasks: { 1: TEXT, 2: CONTEXT_ID, 3: INT, 4: INT, 5: PAGE_TOKEN, 6: INT, 7: TIME, 8: INT },
  CancelTask: { 1: TEXT, 2: TASK_ID, 3: JSON_OBJECT },
  SubscribeToTask: { 1: TEXT, 2: TASK_ID },
  CreateTaskPushNotificationConfig: PUSH_CONFIG,
  GetTaskPushNotificationConfig: { 1: TEXT, 2: TASK_ID, 3: TEXT },
  ListTaskPushNotificationConfigs: { 1: TASK_ID, 2: INT, 3: TEXT, 4: TEXT },
  DeleteTaskPushNotificationConfig: { 1: TEXT, 2: TASK_ID, 3: TEXT },
  GetExtendedAgentCard: {},
};

const OLD_REQUESTS: ByOperation = {
  SendMessage: OLD_SEND,
  SendStreamingMessage: OLD_SEND,
  GetTask: { 1: RESOURCE, 2: INT },
  // v0.3 has no such message. These are the numbers of the Go SDK.
  ListTasks: { 1: CONTEXT_ID, 2: INT, 3: INT, 4: PAGE_TOKEN, 5: INT, 6: TIME, 7: INT },
  CancelTask: { 1: RESOURCE },
  SubscribeToTask: { 1: RESOURCE },
  CreateTaskPushNotificationConfig: { 1: RESOURCE, 2: TEXT, 3: message({ 1: RESOURCE, 2: OLD_WEBHOOK }, "config") },
  GetTaskPushNotificationConfig: OLD_PUSH_NAME,
  ListTaskPushNotificationConfigs: { 1: RESOURCE, 2: INT, 3: TEXT },
  DeleteTaskPushNotificationConfig: OLD_PUSH_NAME,
  GetExtendedAgentCard: {},
};

// Of a reply only the ids and the state are read, and both versions have them in the same places.

/** A change of a task's status has the same three fields. */
export const TASK: WireShape = { 1: TASK_ID, 2: CONTEXT_ID, 3: message({ 1: { ...INT, name: "state" } }, "status") };
const EVENT: WireShape = {
  1: message(TASK, "task"),
  2: message({ 2: CONTEXT_ID, 3: TASK_ID }, "message"),
  3: message(TASK, "statusUpdate"),
  4: message({ 1: TASK_ID, 2: CONTEXT_ID }, "artifactUpdate"),
};
const SAVED_PUSH_CONFIG: WireShape = { 3: TASK_ID };

const REPLIES: ByOperation = {
  SendMessage: EVENT,
  SendStreamingMessage: EVENT,
  GetTask: TASK,
  // A list is about no one task.
  ListTasks: {},
  CancelTask: TASK,
  SubscribeToTask: EVENT,
  CreateTaskPushNotificationConfig: SAVED_PUSH_CONFIG,
  GetTaskPushNotificationConfig: SAVED_PUSH_CONFIG,
  ListTaskPushNotificationConfigs: { 1: { ...message(SAVED_PUSH_CONFIG, "configs"), isList: true } },
  DeleteTaskPushNotificationConfig: {},
  GetExtendedAgentCard: {},
};

export interface Rpc {
  readonly request: WireShape;
  readonly reply: WireShape;
  readonly isStream: boolean;
}

/** Under any other type, such as gRPC-Web's or `application/grpc+json`, the same bytes can mean something else. */
const PROTOBUF_TYPE = /^application\/grpc(\+proto)?$/;

/** Undefined unless the call is a standard operation over gRPC, in protobuf. */
export function rpcOf(labels: Readonly<Partial<Record<Label, string>>>, contentType = ""): Rpc | undefined {
  const operation = labels.a2a_method as A2aOperation;
  if (labels.a2a_binding !== "grpc" || !Object.hasOwn(REPLIES, operation) || !PROTOBUF_TYPE.test(contentType)) {
    return undefined;
  }
  const request = (labels.a2a_version === "0.3" ? OLD_REQUESTS : REQUESTS)[operation];
  return { request, reply: REPLIES[operation], isStream: A2A_STREAMS.includes(operation) };
}
