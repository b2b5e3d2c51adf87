// The names that the config and the labels share.

export const OTHER = "other";

export const APPROVALS_SERVER = "approvals";

/** An audience that no token has. Envoy reads an empty list of audiences as "any audience". */
export const NO_AUDIENCE = "urn:waybill:nobody";

export const PROTOCOLS = ["a2a", "mcp"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** An agent's or a server's name. */
export const TARGET_NAME = /^[\w-][\w.-]{0,127}$/;
/** A tool's, a prompt's or an extension method's name. */
export const ITEM_NAME = /^[\w/-][\w./-]{0,127}$/;

/** The method labels of public cards and of OPTIONS, which need no token. */
export const PUBLIC_METHODS: Readonly<Record<Protocol, readonly string[]>> = {
  a2a: ["GetAgentCard", "none"],
  mcp: ["none"],
};
