// What the official A2A client can do with a task, over any binding.
import {
  CancelTaskRequest,
  DeleteTaskPushNotificationConfigRequest as DeletePush,
  GetTaskPushNotificationConfigRequest as GetPush,
  GetTaskRequest,
  ListTaskPushNotificationConfigsRequest as ListPush,
  TaskPushNotificationConfig as Push,
  SubscribeToTaskRequest,
} from "@a2a-js/sdk";
import { userMessage } from "../harness/clients.js";

const HOOK = "http://127.0.0.1:1/hook";

export const question = (more = {}) => userMessage({ text: "Weather?" }, more);

/** Each operation on one task, in an order that ends with its cancellation. */
export const OPERATIONS = {
  get: (client, id) => client.getTask(GetTaskRequest.fromJSON({ id })),
  async subscribe(client, id) {
    const leave = new AbortController();
    return client
      .resubscribeTask(SubscribeToTaskRequest.fromJSON({ id }), { signal: leave.signal })
      .next()
      .finally(() => leave.abort());
  },
  createPush: (client, taskId) =>
    client.createTaskPushNotificationConfig(Push.fromJSON({ taskId, id: "c", url: HOOK })),
  getPush: (client, taskId) => client.getTaskPushNotificationConfig(GetPush.fromJSON({ taskId, id: "c" })),
  listPush: (client, taskId) => client.listTaskPushNotificationConfig(ListPush.fromJSON({ taskId })),
  deletePush: (client, taskId) => client.deleteTaskPushNotificationConfig(DeletePush.fromJSON({ taskId, id: "c" })),
  send: (client, taskId) => client.sendMessage(question({ taskId })),
  stream: (client, taskId) => client.sendMessageStream(question({ taskId })).next(),
  cancel: (client, id) => client.cancelTask(CancelTaskRequest.fromJSON({ id })),
};
