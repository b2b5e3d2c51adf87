import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { expect, test } from "vitest";
import { ANY_PORT, until } from "../harness/processes.js";
import { pointedAt, recipe } from "../harness/recipes.js";
import { rpc, toolCall } from "../support/http.js";
import { startStack } from "../support/stack.js";

// Only the way from an OTLP export to its spans' attributes.
const Export = protobuf
  .parse(`syntax = "proto3";
    message Export { repeated Resource resources = 1; }
    message Resource { repeated Scope scopes = 2; }
    message Scope { repeated Span spans = 2; }
    message Span { repeated Attribute attributes = 9; }
    message Attribute { string key = 1; Value value = 2; }
    message Value { string text = 1; }`)
  .root.lookupType("Export");

test("tracing exports the labels under their conventional names", async () => {
  const spans = [];
  const collector = new Server();
  const collect = ({ request }, done) => {
    for (const { attributes } of request.resources.flatMap(({ scopes }) => scopes).flatMap((scope) => scope.spans)) {
      spans.push(Object.fromEntries(attributes.map(({ key, value }) => [key, value.text])));
    }
    done(null, {});
  };
  const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
  collector.register(
    path,
    collect,
    () => Buffer.alloc(0),
    (bytes) => Export.decode(bytes),
    "unary",
  );
  const port = await promisify(collector.bindAsync.bind(collector))(ANY_PORT, ServerCredentials.createInsecure());
  const stack = await startStack({
    recipes: [recipe("tracing", pointedAt("otel-collector", 4317, `http://x:${port}`))],
  });

  await stack.call({ path: "/a2a/weather", body: rpc("tasks/cancel") });
  await stack.call({
    path: "/mcp/control-plane",
    body: toolCall("get_deploy"),
    headers: { "mcp-protocol-version": "2025-11-25" },
  });
  const spanWith = (key) => until(`a span with ${key}`, () => spans.find((span) => key in span));
  expect(await spanWith("gen_ai.agent.name")).toMatchObject({
    "gen_ai.agent.name": "weather",
    "waybill.a2a_method": "CancelTask",
  });
  expect(await spanWith("mcp.method.name")).toMatchObject({
    "mcp.method.name": "tools/call",
    "gen_ai.tool.name": "get_deploy",
    "mcp.protocol.version": "2025-11-25",
    "waybill.mcp_servername": "control-plane",
  });
  collector.forceShutdown();
});
