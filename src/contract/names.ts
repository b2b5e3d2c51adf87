// The names that the config and the labels share.

export const OTHER = "other";

export const APPROVALS_SERVER = "approvals";

/** An audience that no token has. Envoy reads an empty list of audiences as "any audience". */
export const NO_AUDIENCE = "urn:waybill:nobody";

export const PROTOCOLS = ["a2a", "mcp"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** An agent's or a server's name. */
export const TARGET_NAME = /^[\w-][\w.-]{0,127}$/;
/** An extension method's name, and a tool's or a prompt's that is its own label. */
export const ITEM_NAME = /^[\w/-][\w./-]{0,127}$/;
/** Any name that a tool or prompt can be listed by. U+FFFD stands in for broken text, so it could mean several. */
export const PRINTABLE_NAME = /^[^\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\ufffd]{1,128}$/u;

/** The name of a namespace or a Service, and so of a team. */
export function isKubernetesName(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

const percentEncoded = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");

/**
 * The label of a listed tool or prompt. It is safe in a header, and no two names share one, not even with `other`.
 * The config holds labels, so a name is converted where it enters, and again where a person or a server reads it.
 */
export function itemLabel(name: string): string {
  return name.replace(/^\.|^o(?=ther$)|[^\w./-]+/g, percentEncoded);
}

export function itemNameOf(label: string): string {
  return decodeURIComponent(label);
}

/** The method labels of public cards and of OPTIONS, which need no token. */
export const PUBLIC_METHODS: Readonly<Record<Protocol, readonly string[]>> = {
  a2a: ["GetAgentCard", "none"],
  mcp: ["none"],
};
