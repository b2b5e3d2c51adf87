// An HTTP/1 request may hold as much as its connection's buffer, which must be small for Envoy to shed load in time.
// From Envoy 1.37 on the virtual host raises that limit for each request. On 1.36 only the buffer filter can.
import type { Config } from "../../config/config.js";
import { LARGE_BODY_FILTER } from "../../contract/filters.js";
import { bufferLimit, CONNECTION_BUFFER } from "../../contract/limits.js";
import { attribute, constant, holds, matcherFor, operation, textMatches } from "../cel-tree.js";
import { typed } from "../envoy-api.js";
import { commented } from "../message.js";
import type { Platform } from "../platform.js";
import type { Filter } from "./filter.js";

const WHY = "The body limit for HTTP/1 on Envoy 1.36. It skips a body that is declared small, or too large.";

const SKIP = { name: "skip", typed_config: typed("extensions.filters.common.matcher.action.v3.SkipFilter", {}) };
/** Leaves room in the connection's buffer for what the gate adds to a body. */
const SMALL_BODY = CONNECTION_BUFFER / 4;
const LENGTH = typed("type.matcher.v3.HttpRequestHeaderMatchInput", { header_name: "content-length" });
const IS_TINY = textMatches(LENGTH, "[0-9]{1,4}");
const SIZE = attribute("request", "size");

export function largeBodyFilter({ maxBodyBytes }: Config, { placement }: Platform): Filter {
  const isSkipped = operation(
    "_?_:_",
    operation("@in", constant("content-length"), attribute("request", "headers")),
    operation("_||_", operation("_<_", SIZE, constant(SMALL_BODY)), operation("_>_", SIZE, constant(maxBodyBytes))),
    operation(
      "_||_",
      operation("_==_", attribute("request", "protocol"), constant("HTTP/2")),
      // The body of a CONNECT or an upgrade never ends.
      operation("_!=_", attribute("request", "method"), constant("POST")),
    ),
  );
  const buffer = typed("extensions.filters.http.buffer.v3.Buffer", { max_request_bytes: bufferLimit(maxBodyBytes) });
  return {
    http: commented(WHY, {
      name: LARGE_BODY_FILTER,
      typed_config: typed("extensions.common.matching.v3.ExtensionWithMatcher", {
        extension_config: { name: "buffer", typed_config: buffer },
        xds_matcher: matcherFor({ or_matcher: { predicate: [IS_TINY, holds(isSkipped)] } }, SKIP),
      }),
    }),
    onRoute: placement.inScope.onRoute,
  };
}
