// A parser needs many times a file's size in memory, and the lock of a large config has tens of megabytes. So a large
// lock is cut between two servers, if it is laid out as `lockText` does it. Any other is parsed whole.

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
function lastServerStart(servers: string): number {
  let start = 0;
  for (const { 1: indent, index } of servers.matchAll(/\n( {2})?[^\s#]/g)) {
    if (!indent) break;
    start = index + 1;
  }
  return start;
}

/** Only the last section has the file's own end, which is how a lock that is cut short shows. */
export function* sectionsOf(chunks: Iterable<string>): Generator<Section> {
  let text = "";
  let linesLeftOut = 0;
  let cutAt = SECTION_LENGTH;
  for (const chunk of chunks) {
    text += chunk;
    if (text.length < cutAt) continue;
    const [head = ""] = HEAD.exec(text) ?? [];
    const servers = text.slice(head.length);
    const finished = head && servers.slice(0, lastServerStart(servers));
    if (finished) {
      yield { text: head + finished + END, linesLeftOut };
      linesLeftOut += finished.split("\n").length - 1;
      text = head + servers.slice(finished.length);
    }
    cutAt = Math.max(SECTION_LENGTH, 2 * text.length);
  }
  yield { text, linesLeftOut };
}
