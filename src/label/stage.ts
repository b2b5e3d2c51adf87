import type { Config } from "../config/config.js";
import { OTHER } from "../contract/names.js";
import { finish, type Sliced } from "../envelope/sliced.js";
import type { Answer, Exchange, Headers, RequestHead } from "../extproc/exchange.js";
import type { PublicAddress } from "../routing/published.js";
import type { LabelMonitor, LabelOutcome } from "../telemetry/label-monitor.js";
import { asNote, type Labels } from "./call.js";
import { Labelling, NO_BODY } from "./labelling.js";
import { changedLabels, type Verdict } from "./verdict.js";

export type Monitor = Pick<LabelMonitor, "opened" | "closed" | "stripped" | "spared">;

/** Answers Envoy's messages about one request, under the config that was in force when it began. */
export class LabelExchange implements Exchange {
  private labelling: Labelling | undefined;
  private requestId: string | undefined;
  /** The labels that Envoy already has. */
  private sent: Labels = {};
  private final: Verdict | undefined;
  private bodyBytes: number | undefined;

  constructor(
    private readonly config: Config,
    private readonly retired: readonly PublicAddress[],
    private readonly monitor: Monitor,
  ) {
    monitor.opened();
  }

  headers(head: RequestHead): Answer {
    this.labelling = new Labelling(this.config, head, this.retired);
    this.requestId = head.headers.get("x-request-id");
    const { verdict, awaitsBody } = this.labelling;
    if (!awaitsBody) this.final = verdict;
    return this.answer(verdict, this.strip(head.headers), !awaitsBody);
  }

  *body(bytes: Uint8Array, trailersFollow: boolean): Sliced<Answer> {
    this.bodyBytes = bytes.length;
    this.final = yield* this.begun().readBody(bytes);
    return this.answer(this.final, [], !trailersFollow);
  }

  overloaded(): Answer {
    this.final = this.begun().overloaded();
    return this.answer(this.final, [], true);
  }

  /** With no body before them, the labels from the headers stand, unless an empty body is refused. */
  trailers(trailers: Headers): Answer {
    this.final ??= finish(this.begun().readBody(NO_BODY));
    return this.answer(this.final, this.strip(trailers), true);
  }

  closed(seconds: number): void {
    this.monitor.closed(this.labelling && this.outcome(this.labelling, seconds));
  }

  private begun(): Labelling {
    if (this.labelling) return this.labelling;
    throw new Error("Envoy sent no request headers; set request_header_mode: SEND on the Waybill filter");
  }

  private strip(fields: Headers): readonly string[] {
    const labelling = this.begun();
    const { stripped, spared } = labelling.strip(fields.keys());
    if (stripped.length > 0) this.monitor.stripped(stripped);
    if (spared.length > 0) this.monitor.spared(spared, labelling.place?.name ?? OTHER);
    return stripped;
  }

  private answer({ labels, notes, rejection }: Verdict, remove: readonly string[], last: boolean): Answer {
    const changed = changedLabels(this.sent, labels);
    this.sent = labels;
    return { labels: changed, remove, notes, localReply: rejection, last: last || rejection !== undefined };
  }

  private outcome({ place, verdict: early }: Labelling, seconds: number): LabelOutcome {
    const { labels, notes, rejection } = this.final ?? early;
    return {
      protocol: place?.protocol ?? "none",
      // Under `unlisted: pass` the label is the client's choice.
      name: place ? (place.target?.name ?? OTHER) : "none",
      method: labels.a2a_method ?? labels.mcp_method ?? "none",
      verdict: this.verdictName(),
      reason: this.final && (notes.reason ?? notes.would_refuse),
      bodyBytes: this.bodyBytes,
      seconds,
      details: () => ({
        ...labels,
        reason: notes.reason ?? notes.would_refuse,
        fix: rejection?.message,
        request_id: this.requestId && asNote(this.requestId),
      }),
    };
  }

  private verdictName(): LabelOutcome["verdict"] {
    if (!this.final) return "abandoned";
    if (this.final.rejection) return "refused";
    if (this.final.notes.would_refuse) return "observed";
    return this.labelling?.place ? "labelled" : "out_of_scope";
  }
}
