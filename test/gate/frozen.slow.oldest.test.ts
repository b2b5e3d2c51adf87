// Envoy sets no deadline for an answer in an event stream, so only its pings show that a gate has frozen or vanished.
import { expect, onTestFinished, test } from "vitest";
import { until } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { EVENTS, notice, openStream, startHolder } from "../support/streams.js";

test("a frozen gate's streams are reset, so that their clients can reconnect", async () => {
  const holder = await startHolder();
  const stack = await startAccessStack({
    config: () => ({ mcp: { servers: { files: { url: holder.url } } } }),
    patch({ clusters }) {
      const { typed_extension_protocol_options } = clusters.find(({ name }) => name === "waybill.gate");
      const [{ explicit_http_config }] = Object.values(typed_extension_protocol_options);
      const pings = explicit_http_config.http2_protocol_options.connection_keepalive;
      if (pings) Object.assign(pings, { interval: "0.5s", timeout: "3s" });
    },
  });
  const headers = await stack.signer.bearer("/mcp/files", { sub: "bob" });
  const client = openStream(stack.envoy.url, { path: "/mcp/files", verb: "GET", headers });
  const upstream = await until("the request", () => holder.held.get(client.id));
  upstream.response.writeHead(200, EVENTS).write(notice("before"));
  await until("the first event", () => client.body === notice("before"));

  stack.waybill.child.kill("SIGSTOP");
  onTestFinished(() => void stack.waybill.child.kill("SIGCONT"));
  await until("both ends to close", () => client.ending !== undefined && upstream.isClosed, 20_000);
  expect(client.ending).toBe("reset");
});
