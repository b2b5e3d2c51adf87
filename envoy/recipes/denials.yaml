# Turns Envoy's plain-text 403 and 429 into errors that MCP and A2A clients can read. Nothing needs changing.
# The JSON-RPC codes are -31403 and -31429. Waybill's own refusals, which have a `reason`, stay as they are.
# gRPC needs no help. The first mapper that matches decides, and one that reads a missing key does not match.
# A Waybill config with `auth`, `limits` or `errors` writes such replies itself, and does not take this recipe.
http_connection_manager:
  always_set_request_id_in_response: true
  local_reply_config:
    mappers:
      # A2A v0.3 over REST.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason)
                && metadata.filter_metadata.waybill.a2a_binding == "rest" && metadata.filter_metadata.waybill.a2a_version == "0.3"
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"code":-31%RESPONSE_CODE%,"message":"The gateway denied this call (HTTP %RESPONSE_CODE%).",
              "data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}
      # A2A v1.0 over REST: 403.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code == 403 && !has(metadata.filter_metadata.waybill.reason)
                && metadata.filter_metadata.waybill.a2a_binding == "rest"
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"error":{"code":403,"status":"PERMISSION_DENIED","message":"The gateway denied this call (HTTP %RESPONSE_CODE%).",
              "details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill",
              "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
      # A2A v1.0 over REST: 429.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code == 429 && !has(metadata.filter_metadata.waybill.reason)
                && metadata.filter_metadata.waybill.a2a_binding == "rest"
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"The gateway denied this call (HTTP %RESPONSE_CODE%).",
              "details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill",
              "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
      # A2A over JSON-RPC. `rpc_id` is JSON text, so it goes in without quotes.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason)
                && metadata.filter_metadata.waybill.a2a_binding == "jsonrpc" && has(metadata.filter_metadata.waybill.rpc_id)
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31%RESPONSE_CODE%,
              "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).",
              "data":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill",
              "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
      # MCP.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason)
                && has(metadata.filter_metadata.waybill.rpc_id)
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31%RESPONSE_CODE%,
              "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).","data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
      # Either protocol, with no id to echo.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason)
                && (has(metadata.filter_metadata.waybill.mcp_method) || metadata.filter_metadata.waybill.a2a_binding == "jsonrpc")
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"jsonrpc":"2.0","id":null,"error":{"code":-31%RESPONSE_CODE%,
              "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).","data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
