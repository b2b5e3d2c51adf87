// The addresses in real cards. Many are no valid URL: agents write out whatever they listen on, such as `:::8080`.

export interface CardAddress {
  /** As written, with its separator, such as `https://` or `dns:///`. Empty if there is none. */
  readonly scheme: string;
  /** Empty for a relative address. */
  readonly authority: string;
  /** Empty if nothing follows the authority. */
  readonly path: string;
  /** Empty, or with its question mark. */
  readonly query: string;
}

const PARTS =
  /^(?<scheme>dns:(?:\/\/[^/]*\/|(?!\d+$))|ipv[46]:|[a-z][\w+.-]*:\/\/\/?|\/\/)?(?<authority>[^/?#]*)(?<rest>.*)$/is;

export function parseCardAddress(text: string): CardAddress {
  const { scheme = "", authority = "", rest = "" } = PARTS.exec(text.trim())?.groups ?? {};
  const { pathname, search } = new URL(`http://host${rest}`);
  return { scheme, authority, path: rest.startsWith("/") ? pathname : "", query: search };
}
