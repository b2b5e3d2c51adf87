// Posts one call after another until it is ended, and prints each one's status and time.
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout } from "node:timers/promises";

const { url, headers, body, pauseMs } = JSON.parse(process.argv[2]);

for (; ; await setTimeout(pauseMs)) {
  const start = performance.now();
  const [response] = await once(request(url, { method: "POST", headers }).end(body), "response");
  await once(response.resume(), "end");
  console.log(JSON.stringify({ status: response.statusCode, ms: performance.now() - start }));
}
