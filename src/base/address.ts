import { isIPv6 } from "node:net";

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

const FOR_EVERY_INTERFACE: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Where a process on the same machine reaches a listener. */
export function reachable(address: Address): Address {
  return "host" in address ? { ...address, host: FOR_EVERY_INTERFACE[address.host] ?? address.host } : address;
}

/** This machine's own hosts as a URL writes them, in patterns that Envoy reads too. */
export const LOOPBACK = { address: "(127([.][0-9]+){3}|\\[::1\\])", name: "(.*[.])?localhost[.]?" };
const LOOPBACK_HOST = new RegExp(`^(${LOOPBACK.address}|${LOOPBACK.name})$`);

/** It takes any spelling, such as `LOCALHOST` or `127.1`, and IPv6 with or without brackets. */
export function isLoopback(host: string): boolean {
  return LOOPBACK_HOST.test(URL.parse(`http://${isIPv6(host) ? `[${host}]` : host}`)?.hostname ?? "");
}

/** Whether only this machine can connect to it. */
export function isLocal(address: Address): boolean {
  return "path" in address || isLoopback(address.host);
}
