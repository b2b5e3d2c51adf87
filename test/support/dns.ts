// A name server on loopback, for a name with several addresses.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { stringify } from "yaml";
import { scratchFile } from "../harness/processes.js";

const HEADER_BYTES = 12;
const TYPE_A = 1;

function answer(query: Buffer, addresses: string[]): Buffer {
  const questionEnd = query.indexOf(0, HEADER_BYTES) + 5;
  const given = query.readUInt16BE(questionEnd - 4) === TYPE_A ? addresses : [];
  const header = Buffer.of(query[0], query[1], 0x81, 0x80, 0, 1, 0, given.length, 0, 0, 0, 0);
  // Each record points back at the question's name, and lasts a minute.
  const records = given.map((each) =>
    Buffer.of(0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...each.split(".").map(Number)),
  );
  return Buffer.concat([header, query.subarray(HEADER_BYTES, questionEnd), ...records]);
}

/** Gives every name these IPv4 addresses. With none it stays silent. Returns the recipe that makes Envoy ask it. */
export async function startDns(addresses?: string[]): Promise<string> {
  const socket = createSocket("udp4").unref();
  socket.on("message", (query, { port, address }) => addresses && socket.send(answer(query, addresses), port, address));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const typed_config = {
    "@type": "type.googleapis.com/envoy.extensions.network.dns_resolver.cares.v3.CaresDnsResolverConfig",
    resolvers: [{ socket_address: { address: "127.0.0.1", port_value: socket.address().port } }],
    dns_resolver_options: { no_default_search_domain: true },
  };
  return scratchFile(
    "dns.yaml",
    stringify({ bootstrap: { typed_dns_resolver_config: { name: "cares", typed_config } } }),
  );
}
