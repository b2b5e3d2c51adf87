// Given only a gateway, finds its first agent and calls it over each binding, on version 0.3 of the SDK.
import { randomUUID } from "node:crypto";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "a2a-sdk-v03/client";
import { GrpcTransportFactory } from "a2a-sdk-v03/client/grpc";

const { linkset } = await (await fetch(`${process.argv[2]}/.well-known/api-catalog`)).json();
for (const Transport of [JsonRpcTransportFactory, RestTransportFactory, GrpcTransportFactory]) {
  const client = await new ClientFactory({ transports: [new Transport()] }).createFromUrl(linkset[0].item[0].href, "");
  const parts = [{ kind: "text", text: "Weather in Oslo?" }];
  const task = await client.sendMessage({ message: { kind: "message", messageId: randomUUID(), role: "user", parts } });
  console.log(JSON.stringify({ answer: task.artifacts[0].parts[0].text }));
}
