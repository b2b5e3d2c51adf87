import type { Config } from "../config/config.js";
import { OTHER, type Protocol } from "../contract/names.js";
import { finish, type Sliced } from "../envelope/sliced.js";
import type { RequestHead } from "../extproc/exchange.js";
import type { Place } from "../routing/place.js";
import type { PublicAddress } from "../routing/published.js";
import { a2aCall } from "./a2a-call.js";
import { asNote, type Call, type Finding, type Notes } from "./call.js";
import { bodyTooLarge, headRefusals, hidesRequestLine, isUpgrade } from "./head-checks.js";
import { localReply } from "./local-reply.js";
import { mcpCall } from "./mcp-call.js";
import { unlistedRefusal } from "./names.js";
import { type LabelRefusal, type Reason, refuse } from "./refusal.js";
import { scopeOf } from "./scope.js";
import { type Stripping, stripping } from "./strip.js";
import type { Verdict } from "./verdict.js";

const PROTOCOL_READERS: Readonly<Record<Protocol, { open: typeof a2aCall; targetKind: string }>> = {
  a2a: { open: a2aCall, targetKind: "agent" },
  mcp: { open: mcpCall, targetKind: "server" },
};

/** Even `mode: observe` cannot forward these: it is not known whose request it is, or what would be sent. */
const ALWAYS_REFUSED: ReadonlySet<Reason> = new Set(["ambiguous_path", "misconfigured", "overloaded"]);

const HIDDEN_REQUEST_LINE = refuse(
  "misconfigured",
  "The gateway cannot see the request's host, verb or path. Its operator must remove forward_rules from the Waybill filter.",
);

export const OVERLOADED = refuse(
  "overloaded",
  "The gateway has no room for another large body just now. Try again shortly.",
);

export const NO_BODY = new Uint8Array();

/** One request on its way to a verdict, under one config. Pure: the same input always gives the same verdict. */
export class Labelling {
  /** Undefined out of scope. */
  readonly place: Place | undefined;
  /** What the headers alone decide. While the body is awaited, these labels are true even if none comes. */
  readonly verdict: Verdict;
  /** Whether the body and trailers must still be seen. */
  readonly awaitsBody: boolean;
  private readonly call: Call | undefined;
  private readonly headRefusal: LabelRefusal | undefined;

  constructor(
    private readonly config: Config,
    private readonly head: RequestHead,
    retired: readonly PublicAddress[] = [],
  ) {
    const hidden = hidesRequestLine(head.headers);
    const scope = hidden ? undefined : scopeOf(config, head.headers, retired);
    if (!scope) {
      this.verdict = this.judge({ refusal: hidden ? HIDDEN_REQUEST_LINE : undefined });
      this.awaitsBody = false;
      return;
    }
    const { place } = scope;
    const { open, targetKind } = PROTOCOL_READERS[place.protocol];
    this.place = place;
    this.call = open(config, place, head.headers);

    const unlisted = place.target ? undefined : unlistedRefusal(config[place.protocol].targets, targetKind);
    const refusals = [scope.refusal, ...headRefusals(config, head), unlisted].filter((each) => each !== undefined);
    this.headRefusal = refusals.find((refusal) => !this.forgives(refusal)) ?? refusals[0];

    const bodiless = finish(this.find(NO_BODY));
    // An empty POST is only wrong once it is known to be empty.
    this.verdict = this.judge(head.continues && !this.headRefusal && bodiless.refusal ? {} : bodiless);
    // An upgraded request's body never ends.
    this.awaitsBody = head.continues && !this.verdict.rejection && !isUpgrade(head.headers);
  }

  /** The final verdict. The body is empty when trailers came straight after the headers. */
  *readBody(body: Uint8Array): Sliced<Verdict> {
    return this.judge(yield* this.find(body));
  }

  /** The final verdict when the body cannot be taken in. */
  overloaded(): Verdict {
    return this.judge({ refusal: OVERLOADED });
  }

  /** Sorts the names of this request's headers, or of its trailers. */
  strip(names: Iterable<string>): Stripping {
    return stripping(this.config, names, this.place?.target?.observe === true);
  }

  private *find(body: Uint8Array): Sliced<Finding> {
    if (this.headRefusal) return { refusal: this.headRefusal };
    if (body.length > this.config.maxBodyBytes) return { refusal: bodyTooLarge(this.config) };
    return this.call ? yield* this.call.read(body) : {};
  }

  private forgives({ reason }: LabelRefusal): boolean {
    return this.place?.target?.observe === true && !ALWAYS_REFUSED.has(reason);
  }

  private judge(finding: Finding): Verdict {
    const { refusal } = finding;
    const unread = this.call?.unread ?? {};
    const notes: Notes =
      this.place?.name === OTHER ? { raw_name: asNote(this.place.rawName), ...finding.notes } : (finding.notes ?? {});
    if (refusal && this.forgives(refusal)) {
      return { labels: unread, notes: { ...notes, would_refuse: refusal.reason }, rejection: undefined };
    }
    // V8 copies a second spread slowly.
    const labels = finding.labels ? Object.assign({}, unread, finding.labels) : unread;
    if (!refusal) return { labels, notes, rejection: undefined };
    const rejection = localReply(refusal, this.head.headers, this.call?.errorBody(refusal, notes.rpc_id));
    return { labels, notes: { ...notes, reason: refusal.reason }, rejection };
  }
}
