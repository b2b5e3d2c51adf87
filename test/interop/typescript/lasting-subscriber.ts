// The A2A client of ../carrying-on.test.ts, on the TypeScript SDK, which leaves tokens to its user.
import { randomUUID } from "node:crypto";
import { SendMessageRequest, SubscribeToTaskRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

const [card, resource, issuer, run] = process.argv.slice(2);

async function withNewToken() {
  const body = new URLSearchParams({ client_id: run, resource });
  const { access_token } = await (await fetch(`${issuer}/token`, { method: "POST", body })).json();
  return { serviceParameters: { Authorization: `Bearer ${access_token}` } };
}

const client = await new ClientFactory().createFromUrl(card);
const first = await withNewToken();
const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: "wait" }] };
const { id } = (await client.sendMessageStream(SendMessageRequest.fromJSON({ message }), first).next()).value.payload
  .value;
const subscribe = (options) => client.resubscribeTask(SubscribeToTaskRequest.fromJSON({ id }), options);

const subscription = subscribe(first);
await subscription.next();
const ends = await subscription.next().then(
  ({ done }) => done && "silently",
  (error) => `${error.name}: ${error.message}`,
);
const { status } = (await subscribe(await withNewToken()).next()).value.payload.value;
console.log(JSON.stringify({ ends, again: TaskState[status.state] }));
process.exit();
