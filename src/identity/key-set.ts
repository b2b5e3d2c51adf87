import * as z from "zod";

const keySet = z.object({ keys: z.array(z.looseObject({})) });

/** What RFC 7518 keeps private in an RSA, EC or OKP key. Verifying needs none of it. */
const PRIVATE_MEMBERS = ["d", "p", "q", "dp", "dq", "qi", "oth"];

/** The keys of a JWK Set, without their private halves. Throws if the text is no such set. */
export function keysIn(text: string): object[] {
  const { keys } = keySet.parse(JSON.parse(text));
  return keys.map((key) => Object.fromEntries(Object.entries(key).filter(([name]) => !PRIVATE_MEMBERS.includes(name))));
}
