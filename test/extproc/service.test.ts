// Drives `waybill serve` with a gRPC client that is built from proto/, in place of Envoy.
import { join } from "node:path";
import { credentials, loadPackageDefinition, status } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { afterAll, expect, test } from "vitest";
import { ROOT, scratchFile, startWaybill } from "../harness/processes.js";

const config = scratchFile("waybill.yaml", "mcp:\n  servers:\n    deploy:\n      url: http://127.0.0.1:1/mcp\n");
const waybill = await startWaybill(["--config", config]);
const definition = loadPackageDefinition(loadSync(join(ROOT, "proto/ext_proc.proto")));
const client = new definition.envoy.service.ext_proc.v3.ExternalProcessor(waybill.listen, credentials.createInsecure());
afterAll(() => client.close());

const HEADERS = {
  ":method": "POST",
  ":authority": "gateway",
  ":path": "/mcp/deploy",
  "content-type": "application/json",
};
const fields = Object.entries(HEADERS).map(([name, raw]) => ({ name, raw }));
const head = { requestHeaders: { list: { fields } }, bodyModes: { request: "BUFFERED" } };
const body = (text) => ({ requestBody: { body: Buffer.from(text), endOfStream: true } });

/** Sends each message after the reply to the one before, as Envoy does, and hangs up when none is left. */
async function converse(...messages) {
  const call = client.Process();
  const replies = [];
  const sendNext = () => (messages.length > 0 ? call.write(messages.shift()) : call.end());
  call.on("data", (reply) => {
    replies.push(reply);
    sendNext();
  });
  // The status tells the same.
  call.on("error", () => {});
  sendNext();
  const { code } = await new Promise((resolve) => call.on("status", resolve));
  return { code, replies };
}

test("a call gets its labels as headers, and a clean close", async () => {
  const { code, replies } = await converse(head, body('{"jsonrpc":"2.0","id":1,"method":"tools/list"}'));
  const changes = replies.flatMap((reply) => (reply.requestHeaders ?? reply.requestBody).changes.headers.set);
  const headers = Object.fromEntries(changes.map(({ field }) => [field.name, String(field.raw)]));
  expect(headers).toMatchObject({ "x-mcp-servername": "deploy", "x-mcp-method": "tools/list" });
  expect(code).toBe(status.OK);
});

test("a body that is not JSON gets a local reply", async () => {
  const { code, replies } = await converse(head, body("{"));
  expect(replies[1].localReply.httpStatus.code).toBe(400);
  expect(code).toBe(status.OK);
});

test("a call that ends before its body ends with an error", async () => {
  const { code, replies } = await converse(head);
  expect(replies).toHaveLength(1);
  expect(code).toBe(status.ABORTED);
});
