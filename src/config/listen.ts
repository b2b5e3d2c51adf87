// Binding the addresses that the config names.
import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { type AddressInfo, connect, type Server } from "node:net";
import { type Address, formatAddress } from "./address.js";
import { InputError, messageOf } from "./yaml-file.js";

/** A killed process leaves its socket file behind. A socket that still answers is someone else's, and stays. */
export async function clearStaleSocket(address: Address): Promise<void> {
  if (!("path" in address) || !statSync(address.path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = connect(address.path);
  await once(probe, "connect").catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ECONNREFUSED") rmSync(address.path);
  });
  probe.destroy();
}

export function cannotListen(key: string, address: Address): (error: unknown) => never {
  return (error) => {
    const cause = messageOf(error);
    throw new InputError(`cannot listen on ${formatAddress(address)} (${cause}); free it, or change "${key}"`);
  };
}

/** Returns the address with the port that was given out. */
export async function listenOn(server: Server, key: string, address: Address): Promise<Address> {
  await clearStaleSocket(address);
  await once(server.listen(address), "listening").catch(cannotListen(key, address));
  return "path" in address ? address : { ...address, port: (server.address() as AddressInfo).port };
}
