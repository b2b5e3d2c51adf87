// Binding the addresses that the config names.
import { once } from "node:events";
import { rm, stat } from "node:fs/promises";
import { type AddressInfo, connect, type Server } from "node:net";
import { type Address, formatAddress } from "./address.js";
import { InputError, messageOf } from "./errors.js";

/**
 * A killed process leaves its socket file behind. A socket that still answers is someone else's, and stays. A path that
 * cannot be examined or cleared is left for the bind to report.
 */
export async function clearStaleSocket(address: Address): Promise<void> {
  if (!("path" in address)) return;
  const found = await stat(address.path).catch(() => undefined);
  if (!found?.isSocket()) return;
  const probe = connect(address.path);
  await once(probe, "connect").catch(async (error: NodeJS.ErrnoException) => {
    if (error.code === "ECONNREFUSED") await rm(address.path).catch(() => {});
  });
  probe.destroy();
}

export function cannotListen(key: string, address: Address): (error: unknown) => never {
  return (error) => {
    const cause = messageOf(error);
    const fix = "path" in address ? "make sure that it is free and in a folder that Waybill can write to" : "free it";
    throw new InputError(`cannot listen on ${formatAddress(address)} (${cause}); ${fix}, or change "${key}"`);
  };
}

/** Returns the address with the port that was given out. */
export async function listenOn(server: Server, key: string, address: Address): Promise<Address> {
  await clearStaleSocket(address);
  await once(server.listen(address), "listening").catch(cannotListen(key, address));
  return "path" in address ? address : { ...address, port: (server.address() as AddressInfo).port };
}
