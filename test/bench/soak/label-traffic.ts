// Valid, refused, slow and abandoned requests with forged labels, and the backend that checks what arrives.
import { Agent, createServer, request as httpRequest } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { serve } from "../../harness/processes.js";
import { LABELLED, REFUSED, titled } from "../../support/cases.js";
import { send, sizedBody } from "../../support/http.js";
import { asHeaders, reserved } from "../../support/stack.js";
import { MIB } from "../bodies.js";
import { checks } from "./checks.js";
import { repeatMany } from "./clock.js";
import { expectAnswer, timed } from "./outages.js";

const FORGED = { "x-a2a-method": "GetTask", "x-mcp-access": "read" };
const BYTE_MS = 60;

const plain = (cases) => cases.filter(({ host, unrouted }) => !host && !unrouted);
const cancel = LABELLED.find(({ labels }) => labels.a2a_method === "CancelTask");
const CASES = titled([...plain(LABELLED), ...plain(REFUSED), { ...cancel, body: sizedBody(MIB) }]);
const SLOW = CASES.findIndex(([, request]) => request === cancel);

function checkArrival({ headers }) {
  const [title, { labels }] = CASES[headers["x-case"]];
  const details = { request: title, got: reserved(headers), due: labels };
  if (headers["x-abandoned"]) checks.abandoned.fault("one arrived", details);
  else if (!labels) checks.refusals.fault("one arrived", details);
  else checks.openLabels.judge(isDeepStrictEqual(details.got, asHeaders(labels)), "a wrong or missing label", details);
}

export function startLabelBackend() {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    checkArrival(request);
    request
      .on("error", () => {})
      .on("end", () => response.end("{}"))
      .resume();
  });
  return serve(server);
}

export function labelTraffic(url) {
  const agent = new Agent({ keepAlive: true });

  async function ordinary(index) {
    const [, request] = CASES[index];
    const headers = { ...request.headers, ...FORGED, "x-case": String(index) };
    // Envoy closes a connection whose request it answered early, and the next request on it is lost.
    const call = await timed({ request }, () => send(url, { ...request, headers }, request.labels && agent));
    if (!request.labels) checks.refusals.count();
    expectAnswer(call, request.labels ? call.status === 200 : call.status >= 400 && call.status < 500);
  }

  /** Sends a whole body byte by byte, and leaves the request open. */
  async function trickle(more = {}) {
    const headers = { ...FORGED, "x-case": SLOW, ...more };
    const outgoing = httpRequest(url + cancel.path, { method: "POST", headers, agent: false });
    const reply = new Promise((resolve) =>
      outgoing
        .on("response", (incoming) => resolve({ status: incoming.resume().statusCode }))
        .on("error", (error) => resolve({ status: 0, body: error.message })),
    );
    for (const character of cancel.body) await sleep(BYTE_MS, outgoing.write(character));
    return { outgoing, reply };
  }

  async function slow() {
    const call = await timed({ request: cancel }, async () => {
      const { outgoing, reply } = await trickle();
      outgoing.end();
      return reply;
    });
    expectAnswer(call, call.status === 200);
  }

  async function abandoned() {
    (await trickle({ "x-abandoned": "yes" })).outgoing.destroy();
    checks.abandoned.count();
  }

  return [
    ...repeatMany(4, 5, (turn, loop) => ordinary((turn + loop * 67) % CASES.length)),
    ...repeatMany(2, 100, slow),
    ...repeatMany(2, 100, abandoned),
  ];
}
