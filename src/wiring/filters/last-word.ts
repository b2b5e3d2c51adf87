// When Envoy cannot read on in an HTTP/1 request, it answers and closes the connection at once. From 1.37 on it would
// first wait for the gate to see that answer, and so never send it. An answer that this filter repeats skips the gate.
import type { Config } from "../../config/config.js";
import { LAST_WORD_FILTER } from "../../contract/filters.js";
import { attribute, holds, matcherFor, method, textMatches } from "../cel-tree.js";
import { typed } from "../envoy-api.js";
import { commented } from "../message.js";
import type { Filter } from "./filter.js";

const IS_ERROR = textMatches(typed("type.matcher.v3.HttpResponseStatusCodeMatchInput", {}), "[45]..");
/** Only Envoy's HTTP/1 codec gives these details, so no backend can pass the gate with them. */
const CLOSES_AT_ONCE = method(attribute("response", "code_details"), "matches", "^(http1?[.]|overload$)");

const REPEAT = {
  name: "repeat",
  typed_config: typed("extensions.http.custom_response.local_response_policy.v3.LocalResponsePolicy", {
    body_format: {
      text_format_source: { inline_string: "The gateway did not read this request: %RESPONSE_CODE_DETAILS%\n" },
    },
  }),
};

export function lastWordFilter({ gate }: Config): Filter | undefined {
  if (!gate) return undefined;
  return {
    http: commented("Sends a 431 or a 400 for broken HTTP past the gate, before Envoy closes the connection.", {
      name: LAST_WORD_FILTER,
      typed_config: typed("extensions.filters.http.custom_response.v3.CustomResponse", {
        custom_response_matcher: matcherFor({ and_matcher: { predicate: [IS_ERROR, holds(CLOSES_AT_ONCE)] } }, REPEAT),
      }),
    }),
  };
}
