// One config, and every kind of change that moves, renames or removes a name in it.
import fc from "fast-check";

const CARD = "/.well-known/agent-card.json";

/** Two of each kind, so that the seed has a choice. Each has a backend of its own. */
export const BACKENDS = ["weather", "news", "ops", "desk", "files", "tickets", "search", "wiki", "default"];

/** `backends` has a `url` and an `http2Url` for each of `BACKENDS`. */
function firstConfig(backends) {
  const at = (name, more = {}) => ({ url: `${backends[name].url}/rpc`, ...more });
  const hosted = (name) => at(name, { host: `${name}.example`, grpcUrl: backends[name].http2Url });
  const agents = {
    weather: at("weather", { card: `${backends.weather.url}/card.json` }),
    news: at("news", { path: ["/team/news", "/press"] }),
    ops: hosted("ops"),
    desk: hosted("desk"),
  };
  const servers = {
    files: at("files", { path: "/tools/files" }),
    tickets: at("tickets", { url: `${backends.tickets.url}/` }),
    search: at("search", { host: "search.example" }),
    wiki: at("wiki", { host: "wiki.example" }),
    default: at("default"),
  };
  return { a2a: { prefix: "/a2a", agents }, mcp: { prefix: "/mcp", servers } };
}

const entriesOf = (config, protocol) => config[protocol].agents ?? config[protocol].servers;
const pathsOf = (config, protocol, name) =>
  [entriesOf(config, protocol)[name].path ?? `${config[protocol].prefix}/${name}`].flat();

function take(config, protocol, name) {
  const entries = entriesOf(config, protocol);
  const entry = { ...entries[name], path: pathsOf(config, protocol, name) };
  delete entries[name];
  return entry;
}

function swap(one, other, key) {
  [one[key], other[key]] = [other[key], one[key]];
}

/** Each edits `config`, for `name` of `protocol`. `peer` is another name of that protocol, and both have a host in `HOST_CHANGES`. */
const PATH_CHANGES = {
  "a new path": ({ entries, name }) => Object.assign(entries[name], { path: "/moved" }),
  "a new prefix": ({ config, protocol }) => Object.assign(config[protocol], { prefix: "/moved" }),
  "enabled: false": ({ config, protocol }) => Object.assign(config[protocol], { enabled: false }),
  removal: ({ entries, name }) => delete entries[name],
  "a new name at the same path": ({ config, protocol, entries, name }) =>
    Object.assign(entries, { renamed: take(config, protocol, name) }),
  "two names swap paths": ({ config, protocol, entries, name, peer }) => {
    for (const each of [name, peer]) entries[each].path = pathsOf(config, protocol, each);
    swap(entries[name], entries[peer], "path");
  },
  "the other protocol, under the same name": ({ config, protocol, name }) => {
    const { url, path } = take(config, protocol, name);
    entriesOf(config, protocol === "a2a" ? "mcp" : "a2a")[name] = { url, path };
  },
  "another name takes a path below": ({ config, protocol, entries, name, peer }) =>
    Object.assign(entries[peer], { path: `${pathsOf(config, protocol, name)[0]}/below` }),
};

const HOST_CHANGES = {
  "a new host": ({ entries, name }) => Object.assign(entries[name], { host: "moved.example" }),
  "two names swap hosts": ({ entries, name, peer }) => swap(entries[name], entries[peer], "host"),
  "a name takes the host of the paths": ({ entries, name }) =>
    Object.assign(entries[name], { host: "gateway.example" }),
};

const OTHER_CHANGES = {
  "the prefixes swap": ({ config }) => swap(config.a2a, config.mcp, "prefix"),
  "the default server leaves the bare prefix": ({ config }) =>
    Object.assign(config.mcp.servers.default, { path: "/moved" }),
  "a host's path moves": ({ config: { mcp } }) => Object.assign(mcp.servers.wiki, { url: `${mcp.servers.wiki.url}2` }),
};

/** The first config, then one for each change. The seed picks the protocol and the names that a change meets. */
export function changedConfigs(backends) {
  const first = firstConfig(backends);
  const pairs = (agents, servers) =>
    fc
      .constantFrom("a2a", "mcp")
      .chain((protocol) =>
        fc
          .shuffledSubarray(protocol === "a2a" ? agents : servers, { minLength: 2 })
          .map(([name, peer]) => ({ protocol, name, peer })),
      );
  const changed = (changes, subjects) => {
    const picks = fc.sample(subjects, { numRuns: Object.keys(changes).length });
    return Object.entries<(subject) => unknown>(changes).map(([title, change], index) => {
      const { protocol, name, peer } = picks[index];
      const config = structuredClone(first);
      change({ config, protocol, name, peer, entries: entriesOf(config, protocol) });
      return { title, config };
    });
  };
  const byPath = pairs(["weather", "news"], ["files", "tickets"]);
  return [
    { title: "no change", config: first },
    ...changed(PATH_CHANGES, byPath),
    ...changed(HOST_CHANGES, pairs(["ops", "desk"], ["search", "wiki"])),
    ...changed(OTHER_CHANGES, byPath),
  ];
}

/** An agent's host wins over every path, and a longer path over a shorter one. */
function isTaken(config, { host, path, owner }) {
  const hostOwner = Object.keys(config.a2a.agents).find((name) => config.a2a.agents[name].host === host);
  if (hostOwner) return owner !== `a2a.${hostOwner}`;
  return ["a2a", "mcp"].some((protocol) =>
    Object.entries<{ path?: string }>(entriesOf(config, protocol)).some(
      ([name, entry]) => entry.path === path && owner !== `${protocol}.${name}`,
    ),
  );
}

/** Every way to call a name under `config`. `owner` is `PROTOCOL.NAME`, and `origin` is that of its `url`. */
export function addressesOf(config) {
  const protocols = ["a2a", "mcp"].filter((protocol) => config[protocol].enabled !== false);
  const addresses = protocols.flatMap((protocol) =>
    Object.keys(entriesOf(config, protocol)).flatMap((name) => {
      const { url, card, host, grpcUrl, path: ownPath } = entriesOf(config, protocol)[name];
      const paths = pathsOf(config, protocol, name);
      const ways = [
        ...paths.flatMap((path) => [{ path }, { path: `${path}/below` }]),
        ...(card ? paths.map((path) => ({ path: `${path}${CARD}`, kind: "card" })) : []),
        ...(name === "default" && !ownPath ? [{ path: config.mcp.prefix }] : []),
        ...(host ? [{ host, path: new URL(url).pathname }] : []),
        ...(grpcUrl ? [{ host, path: "/lf.a2a.v1.A2AService/GetTask", kind: "grpc" }] : []),
      ];
      return ways.map((way) => ({
        host: "gateway.example",
        kind: "rpc",
        ...way,
        owner: `${protocol}.${name}`,
        origin: new URL(url).origin,
      }));
    }),
  );
  return addresses.filter((address) => !isTaken(config, address));
}
