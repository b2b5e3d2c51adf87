// Finds what a person means by `files` or `files/write_file`.
import { InputError } from "../base/errors.js";
import { suggestion } from "../base/suggest.js";
import type { Config } from "../config/config.js";
import { itemNameOf, PROTOCOLS } from "../contract/names.js";
import { itemsAt, namesake, type Offer } from "./items.js";

/** There can be several, since a server and an agent may share a name, and so may a tool and a prompt. */
export function findNamed(config: Config, text: string): Offer[] {
  const [name = "", ...rest] = text.split("/");
  const protocols = PROTOCOLS.filter((protocol) => config[protocol].enabled);
  const offers = protocols
    .flatMap((protocol) => namesake(config, { protocol, name }) ?? [])
    .map((target) => ({ target, items: itemsAt(config, target) }));
  if (offers.length === 0) {
    const known = protocols.flatMap((protocol) => [...config[protocol].targets.listed.keys()]);
    throw new InputError(`the config serves no server or agent ${JSON.stringify(name)}; ${suggestion(name, known)}`);
  }
  if (rest.length === 0) return offers;

  const wanted = rest.join("/");
  const found = offers
    .map(({ target, items }) => ({ target, items: items.filter((item) => itemNameOf(item.name) === wanted) }))
    .filter(({ items }) => items.length > 0);
  if (found.length > 0) return found;
  const known = offers.flatMap(({ items }) => items.map((item) => itemNameOf(item.name)));
  throw new InputError(
    `${name} lists no tool, prompt or method ${JSON.stringify(wanted)}; ${suggestion(wanted, known)}`,
  );
}
