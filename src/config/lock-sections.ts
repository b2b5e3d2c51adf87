// Parsed whole, the lock of 500 servers with 100 tools each takes more memory than the chart allows a replica. So a
// large lock is cut between two servers, if it is laid out as `lockText` does it. Any other is parsed whole.

const SECTION_LENGTH = 256 * 1024;
/** All that comes before the first server. */
const HEAD = /^(?:(?:#.*|format: 1)?\r?\n)*servers:\r?\n(?= {2}[^\s#])/;
const END = "complete: true\n";

/** A whole lock of its own, with some of the servers. */
export interface Section {
  readonly text: string;
  /** How many lines further down the file has these servers. */
  readonly linesLeftOut: number;
}

/** Nothing inside a server is indented as little as its name. A line with no indent ends the servers. */
function* serverStarts(servers: string): Generator<number> {
  for (const { 1: indent, index } of servers.matchAll(/\n( {2})?[^\s#]/g)) {
    if (!indent) return;
    yield index + 1;
  }
}

/** Only the last section has the file's own end, which is how a lock that is cut short shows. */
export function* sectionsOf(text: string): Generator<Section> {
  const [head = ""] = HEAD.exec(text) ?? [];
  const rest = text.slice(head.length);
  let start = 0;
  let linesLeftOut = 0;
  for (const end of head ? serverStarts(rest) : []) {
    if (end - start < SECTION_LENGTH) continue;
    const servers = rest.slice(start, end);
    yield { text: head + servers + END, linesLeftOut };
    linesLeftOut += servers.split("\n").length - 1;
    start = end;
  }
  yield { text: head + rest.slice(start), linesLeftOut };
}
