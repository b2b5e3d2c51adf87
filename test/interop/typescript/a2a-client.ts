// The A2A client of ../programs.ts, on the TypeScript SDK.
import { randomUUID } from "node:crypto";
import { CancelTaskRequest, GetTaskRequest, SendMessageRequest, SubscribeToTaskRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";

const options = { legacyCompat: { enabled: true } };
const transports = [JsonRpcTransportFactory, RestTransportFactory, GrpcTransportFactory].map(
  (Each) => new Each(options),
);
const say = (text) =>
  SendMessageRequest.fromJSON({ message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] } });
const state = ({ status }) => TaskState[status.state];

async function run(url, saw) {
  const client = await new ClientFactory({ transports }).createFromUrl(url, url.endsWith(".json") ? "" : undefined);
  saw.send = (await client.sendMessage(say("Weather in Oslo?"))).artifacts[0].parts[0].content.value;
  const stream = client.sendMessageStream(say("wait"));
  const task = (await stream.next()).value.payload.value;
  const { id } = task;
  saw.stream = state(task);
  saw.get = state(await client.getTask(GetTaskRequest.fromJSON({ id })));
  const subscription = client.resubscribeTask(SubscribeToTaskRequest.fromJSON({ id }));
  saw.subscribe = state((await subscription.next()).value.payload.value);
  saw.cancel = state(await client.cancelTask(CancelTaskRequest.fromJSON({ id })));
  for await (const { payload } of stream) saw.streamEnd = state(payload.value);
  for await (const { payload } of subscription) saw.subscribeEnd = state(payload.value);
}

for (const url of process.argv.slice(2)) {
  const saw = {};
  await run(url, saw).catch((error) => Object.assign(saw, { error: `${error.name}: ${error.message}` }));
  console.log(JSON.stringify(saw));
}
