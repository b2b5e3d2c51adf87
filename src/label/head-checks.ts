import type { Config } from "../config/config.js";
import { METHOD_OVERRIDES } from "../contract/processors.js";
import type { Headers, RequestHead } from "../extproc/exchange.js";
import { type LabelRefusal, refuse } from "./refusal.js";

/** Servers disagree on which of several charsets counts, so every one of them must be UTF-8. */
const FOREIGN_CHARSET = /charset(?!\s*=\s*("?)utf-?8\1\s*(?:[;,]|$))/i;

export function isUpgrade(headers: Headers): boolean {
  return headers.has("upgrade") || headers.get(":method") === "CONNECT";
}

/** Without these, a request to an agent would look out of scope. Only CONNECT has no path. */
export function hidesRequestLine(headers: Headers): boolean {
  const verb = headers.get(":method");
  return verb === undefined || !headers.has(":authority") || !(headers.has(":path") || verb === "CONNECT");
}

export function bodyTooLarge({ maxBodyBytes }: Config): LabelRefusal {
  const message = `The body is over the gateway's limit of ${maxBodyBytes} bytes (maxBodyBytes).`;
  return refuse("too_large", `${message} Send less, or pass large files by URL.`);
}

interface Check {
  fails(head: RequestHead, config: Config): boolean;
  refusal(config: Config): LabelRefusal;
}

/** In the order in which they are judged. */
const CHECKS: readonly Check[] = [
  {
    fails: ({ headers }) => METHOD_OVERRIDES.some((name) => headers.has(name)),
    refusal: () => refuse("ambiguous_path", "Only some servers obey a method-override header. Send the real verb."),
  },
  {
    fails: ({ headers }) => isUpgrade(headers),
    refusal: () =>
      refuse("unsupported_encoding", "An upgraded connection cannot be labelled. Use plain HTTP requests."),
  },
  {
    fails: ({ headers }) => !/^(identity|[\s,])*$/i.test(headers.get("content-encoding") ?? ""),
    refusal: () => refuse("unsupported_encoding", "Send the body uncompressed, with no Content-Encoding."),
  },
  {
    fails: ({ headers }) => FOREIGN_CHARSET.test(headers.get("content-type") ?? ""),
    refusal: () => refuse("unsupported_encoding", "Send the body as UTF-8, and name no other charset in Content-Type."),
  },
  {
    fails: ({ continues, buffered }) => continues && !buffered,
    refusal: () =>
      refuse(
        "misconfigured",
        "The gateway cannot check request bodies. Its operator must set request_body_mode: BUFFERED on the Waybill " +
          "filter, on Envoy 1.36 or later.",
      ),
  },
  {
    fails: ({ headers }, config) => Number(headers.get("content-length")) > config.maxBodyBytes,
    refusal: bodyTooLarge,
  },
];

/** Every objection that the headers give, the first being the one to report. */
export function headRefusals(config: Config, head: RequestHead): LabelRefusal[] {
  return CHECKS.filter((check) => check.fails(head, config)).map((check) => check.refusal(config));
}
