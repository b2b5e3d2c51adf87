// The printed config under floods of unfinished uploads, and under the heaviest honest use.
import { readFileSync } from "node:fs";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type Envoy, startEnvoy, until } from "../harness/processes.js";
import { rpc, send, sendHttp2, sizedBody } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";
import { openStream } from "../support/up.js";

const MEBIBYTE = 2 ** 20;
const PATH = "/mcp/files";
const MOST_OF_A_BODY = Buffer.alloc(15 * MEBIBYTE, " ");
const times = (length, each) => Promise.all(Array.from({ length }, each));

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({
    config: ({ url }) => ({ mcp: { servers: { files: { url } } }, gate: { listen: "127.0.0.1:0" } }),
  });
});
afterAll(() => stack?.stop());

function peakMebibytes({ child }: Envoy): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024;
}

/** Each resolves once Envoy has taken or dropped every upload, with what ends the flood. */
const FLOODS = {
  async "HTTP/2"(url: string) {
    const session = connectHttp2(url, { maxSessionMemory: 2000 });
    await times(100, () => {
      const stream = session.request({ ":method": "POST", ":path": PATH });
      return new Promise((resolve) => {
        for (const event of ["error", "aborted", "end"]) stream.on(event, resolve);
        stream.resume().write(MOST_OF_A_BODY, resolve);
      });
    });
    return [session];
  },
  "HTTP/1": (url: string) =>
    times(100, async () => {
      const socket = connect(Number(new URL(url).port), "127.0.0.1").resume();
      socket.write(`POST ${PATH} HTTP/1.1\r\nhost: gateway\r\ncontent-length: ${16 * MEBIBYTE}\r\n\r\n`);
      await new Promise((resolve) => socket.on("error", resolve).write(MOST_OF_A_BODY, resolve));
      return socket;
    }),
};

test.each(Object.entries(FLOODS))("100 unfinished bodies over %s stay within the bound", async (_, flood) => {
  const envoy = await startEnvoy(stack.bootstrap);
  onTestFinished(() => envoy.stop());
  const idle = await openStream(envoy.url + PATH);
  const passes = (sender, body) => async () =>
    (await sender(envoy.url, { path: PATH, body }).catch(() => undefined))?.status === 200;

  const senders = await flood(envoy.url);
  for (const sender of [send, sendHttp2]) await until("a call beside the flood", passes(sender, rpc("ping")));
  expect(peakMebibytes(envoy)).toBeLessThan(1024);

  for (const sender of senders) sender.destroy();
  await until("a large call after the flood", passes(send, sizedBody(16 * MEBIBYTE, "ping")));
  expect(idle.isOpen()).toBe(true);
  idle.close();
});

test("the largest bodies pass beside 2,000 open streams", async () => {
  const streams = [];
  while (streams.length < 2000) streams.push(...(await times(100, () => openStream(stack.envoy.url + PATH))));
  const request = { path: PATH, body: sizedBody(16 * MEBIBYTE, "ping") };
  const replies = await Promise.all([
    send(stack.envoy.url, request),
    send(stack.envoy.url, { ...request, chunked: true }),
    sendHttp2(stack.envoy.url, request),
    sendHttp2(stack.envoy.url, { ...request, chunked: true }),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(streams.filter((stream) => stream.isOpen())).toHaveLength(2000);
  for (const stream of streams) stream.close();
});

test("a config that itself takes more than the usual bound leaves room for calls", async () => {
  const remote = Array.from({ length: 700 }, (_, index) => [`s${index}`, { url: `https://127.0.0.1:1/${index}` }]);
  const large = await startStack({
    config: ({ url }) => ({ mcp: { servers: { files: { url }, ...Object.fromEntries(remote) } } }),
  });
  onTestFinished(() => void large.stop());
  for (const protocol of ["http1", "http2"] as const) {
    expect((await large.call({ path: PATH, body: sizedBody(16 * MEBIBYTE, "ping") }, protocol)).status).toBe(200);
  }
});
