export type Address = { readonly host: string; readonly port: number } | { readonly path: string };

export const ADDRESS_FORM = "HOST:PORT, such as 127.0.0.1:9002, or unix:/path/to/socket";

export function parseAddress(text: string): Address | undefined {
  const path = /^unix:(?:\/\/(?=\/))?(.+)$/.exec(text)?.[1];
  if (path) return { path };
  const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text) ?? [];
  const host = ipv6 ?? name;
  return host && Number(port) <= 65535 ? { host, port: Number(port) } : undefined;
}

export function formatAddress(address: Address): string {
  if ("path" in address) return `unix:${address.path}`;
  return `${address.host.includes(":") ? `[${address.host}]` : address.host}:${address.port}`;
}

const LOOPBACK: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Where a process on the same machine reaches a listener. */
export function reachable(address: Address): Address {
  return "host" in address ? { ...address, host: LOOPBACK[address.host] ?? address.host } : address;
}

/** Whether only this machine can connect to it. */
export function isLocal(address: Address): boolean {
  return "path" in address || /^(127\.[\d.]+|::1|localhost)$/.test(address.host);
}
