// As much of the Kubernetes API as the controller uses, in memory, with faults that a test can switch on.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { GRANT, NAMESPACE, REGISTRATIONS, SERVICE, WIRING } from "../../src/controller/kinds.js";
import { scratchFile, serve } from "../harness/processes.js";

const KINDS = [NAMESPACE, SERVICE, GRANT, ...Object.values(REGISTRATIONS), ...WIRING.istio];
const PATH = /^\/apis?\/((?:[^/]+\/)?v\d[^/]*)(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?(\/status)?$/;

export async function startApiServer() {
  const objects = new Map();
  const watchers = new Set<{ plural: string; response }>();
  const tell = (plural, type, object) => {
    for (const each of watchers)
      if (each.plural === plural) each.response.write(`${JSON.stringify({ type, object })}\n`);
  };
  const api = {
    kubeconfig: "",
    /** Each as its method, its path and its query. */
    requests: [],
    /** Gives a message for a request that is to fail. */
    rejects: (_request): string | false | undefined => undefined,
    get: (plural, at) => objects.get(`${plural} ${at}`),
    put(plural, object) {
      const { namespace = "", name } = object.metadata;
      const stored = { ...object, metadata: { generation: 1, resourceVersion: "1", ...object.metadata } };
      objects.set(`${plural} ${namespace}/${name}`, stored);
      tell(plural, "MODIFIED", stored);
      return stored;
    },
    remove(plural, at) {
      const object = api.get(plural, at);
      objects.delete(`${plural} ${at}`);
      if (object) tell(plural, "DELETED", object);
      return object;
    },
  };

  function page(apiVersion, plural, query) {
    const all = [...objects].filter(([key]) => key.startsWith(`${plural} `)).map(([, object]) => object);
    const start = Number(query.continue ?? 0);
    const end = start + Number(query.limit ?? all.length);
    const metadata = { resourceVersion: "1", continue: end < all.length ? String(end) : undefined };
    const { kind } = KINDS.find((each) => each.plural === plural);
    return { apiVersion, kind: `${kind}List`, metadata, items: all.slice(start, end) };
  }

  async function answer(incoming, { path, query }) {
    const [, apiVersion, namespace, plural, name, status] = PATH.exec(path);
    const at = `${namespace}/${name}`;
    if (!plural) {
      const resources = KINDS.filter((each) => each.apiVersion === apiVersion);
      return {
        resources: resources.map(({ kind, plural }) => ({ kind, name: plural, namespaced: kind !== "Namespace" })),
      };
    }
    if (incoming.method === "GET") return name ? api.get(plural, at) : page(apiVersion, plural, query);
    if (incoming.method === "DELETE") return api.remove(plural, at);
    const body = await json(incoming);
    if (status) return api.put(plural, { ...api.get(plural, at), status: body[0].value });
    return api.put(plural, { ...body, metadata: { namespace, ...body.metadata } });
  }

  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, "http://api");
    const request = { method: incoming.method, path, query: Object.fromEntries(searchParams) };
    api.requests.push(request);
    const send = (code, body) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    const message = api.rejects(request);
    if (message) return send(422, { message });
    if (request.query.watch) {
      watchers.add({ plural: path.split("/").at(-1), response });
      return response.flushHeaders();
    }
    const body = await answer(incoming, request);
    send(body ? 200 : 404, body ?? { message: "not found" });
  });
  const cluster = { server: await serve(server.unref()), "insecure-skip-tls-verify": true };
  api.kubeconfig = scratchFile(
    "kubeconfig",
    JSON.stringify({
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user: {} }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    }),
  );
  return api;
}
