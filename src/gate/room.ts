import type { Config } from "../config/config.js";

/** For all request bodies and held replies together, and so for one reply. The label stage holds its bodies besides. */
export const holdingLimit = ({ maxHeldBytes }: Config): number => Math.ceil(maxHeldBytes / 2);
