// The hosts and paths that a config publishes, and what a reload does to them. Envoy does not reload with Waybill, so
// it may go on routing an address to the backend that an earlier config named.

import type { Config } from "../config/config.js";
import { keyOf } from "../config/problems.js";
import type { Protocol } from "../contract/names.js";

/** A path and all below it, on one host or on any. Both are in lower case. */
export interface PublicAddress {
  readonly protocol: Protocol;
  /** Missing for a protocol's prefix. */
  readonly name: string | undefined;
  readonly host: string | undefined;
  readonly path: string;
}

/** The config in force, and the addresses that reloads have taken out of scope since the start. */
export interface Published {
  readonly config: Config;
  readonly retired: readonly PublicAddress[];
}

import { hostClaims, pathClaims } from "./addresses.js";

/** An address that is in scope before and after a reload, under different names. */
export interface Handover {
  readonly address: string;
  readonly from: PublicAddress;
  readonly to: PublicAddress;
}

export function formatPublic({ host, path }: PublicAddress): string {
  return `${host ?? ""}${path}` || "/";
}

export function ownerOf({ protocol, name }: PublicAddress): string {
  return name === undefined ? `the unlisted names of ${protocol}` : keyOf({ protocol, name }).join(".");
}

function publishedBy(config: Config): PublicAddress[] {
  return [...hostClaims(config), ...pathClaims(config)].map(({ protocol, target, host, path }) => ({
    protocol,
    name: target?.name,
    host,
    path: path.toLowerCase(),
  }));
}

function byText(addresses: readonly PublicAddress[]): Map<string, PublicAddress> {
  return new Map(addresses.map((address) => [formatPublic(address), address]));
}

/** The entry for `address` itself, or else the nearest one above it. */
function covering(entries: ReadonlyMap<string, PublicAddress>, address: PublicAddress): PublicAddress | undefined {
  const segments = address.path.split("/");
  for (let count = segments.length; count > 0; count--) {
    const entry = entries.get(formatPublic({ ...address, path: segments.slice(0, count).join("/") }));
    if (entry) return entry;
  }
  return undefined;
}

function everPublished({ config, retired }: Published): Map<string, PublicAddress> {
  return byText([...retired, ...publishedBy(config)]);
}

/** The addresses that have been in scope since the start, and that `next` leaves out. */
export function retiredBy(running: Published, next: Config): PublicAddress[] {
  const published = byText(publishedBy(next));
  return [...everPublished(running).values()].filter((address) => !covering(published, address));
}

export function handovers(running: Published, next: Config): Handover[] {
  const before = everPublished(running);
  const after = byText(publishedBy(next));
  return [...new Map([...before, ...after])].flatMap(([address, entry]) => {
    const from = covering(before, entry);
    const to = covering(after, entry);
    if (!from || !to) return [];
    // A name that is newly listed below its protocol's prefix takes nothing from another.
    const isNewlyListed = from.name === undefined && from.path !== to.path;
    const isSameOwner = from.protocol === to.protocol && (from.name === to.name || isNewlyListed);
    return isSameOwner ? [] : [{ address, from, to }];
  });
}
