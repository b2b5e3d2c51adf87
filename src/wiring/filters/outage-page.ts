// What an approver sees while Waybill is down. Envoy's own text would not say whether anything was decided.
import type { Config } from "../../config/config.js";
import { APPROVALS_ROUTE } from "../../routing/routes.js";
import { overwriting, type ResponseMapper } from "../envoy-api.js";
import { allOf, celFilter } from "../errors/cel.js";
import type { Share } from "./filter.js";

const FOR_APPROVER = allOf(
  `xds.route_name == '${APPROVALS_ROUTE}'`,
  "response.code >= 500",
  "request.headers.accept.contains('text/html')",
);
const IS_DECISION = "request.method == 'POST'";
/** Envoy found no replica, or could not connect to one, so the request went nowhere. */
const NEVER_SENT = { response_flag_filter: { flags: ["UF", "UH"] } };

const STYLE =
  "body{max-width:40rem;margin:0 auto;padding:1rem;font:1rem/1.45 system-ui,sans-serif}h1{font-size:1.6rem}" +
  "a{display:block;padding:.7rem;border:2px solid;border-radius:.35rem;font-weight:700;text-align:center}";

/** The first that matches decides. From the address of a decision, the link `.` leads to its approval. */
const CASES = [
  {
    filters: [celFilter(IS_DECISION), NEVER_SENT],
    title: "Nothing was decided",
    text: "Waybill is down, and your decision did not reach it. Make it again when Waybill is back.",
    link: '<a href=".">See where this approval stands</a>',
  },
  {
    filters: [celFilter(IS_DECISION)],
    title: "Your decision may not have been recorded",
    text: "Waybill went down before it answered. When it is back, check whether your decision is there.",
    link: '<a href=".">See where this approval stands</a>',
  },
  {
    filters: [celFilter("true")],
    title: "Waybill is down",
    text: "Nothing was decided by opening this page, and earlier decisions are kept.",
    link: '<a href="">Try again</a>',
  },
];

function mapperFor({ filters, title, text, link }: (typeof CASES)[number]): ResponseMapper {
  const page =
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">' +
    `<meta name="color-scheme" content="light dark"><title>${title}</title><style>${STYLE}</style>` +
    `<main><h1>${title}</h1><p>${text}</p>${link}</main>`;
  return {
    filter: { and_filter: { filters: [celFilter(FOR_APPROVER), ...filters] } },
    headers_to_add: overwriting({ "cache-control": "no-store" }),
    body_format_override: { content_type: "text/html; charset=utf-8", text_format_source: { inline_string: page } },
  };
}

export function outagePage({ approvals }: Config): Share | undefined {
  return approvals && { pageMappers: CASES.map(mapperFor) };
}
