# Some MCP clients drop their session on any 4xx. This answers one server's denials and refusals with HTTP 200 and a
# JSON-RPC error. The log still tells them apart, by `response_code_details`. A 401 stays, since it starts OAuth,
# and so does the 400 that MCP demands for a header that differs from the body.
# Change: control-plane. List this before denials.yaml: the first mapper that matches decides.
# `errors: in-band` in Waybill's config does the same, and takes the place of both recipes.
http_connection_manager:
  local_reply_config:
    mappers:
      # Waybill's refusals keep their body.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                metadata.filter_metadata.waybill.mcp_servername == "control-plane" && has(metadata.filter_metadata.waybill.rpc_id)
                && has(metadata.filter_metadata.waybill.reason) && response.code < 500
                && !(response.code in [401, 404]) && response.code_details != "header_mismatch"
        status_code: 200
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              %LOCAL_REPLY_BODY%
      # Envoy's 403.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                metadata.filter_metadata.waybill.mcp_servername == "control-plane" && has(metadata.filter_metadata.waybill.rpc_id)
                && response.code == 403
        status_code: 200
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31403,
              "message":"The gateway denied this call.",
              "data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
      # Envoy's 429.
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: >-
                metadata.filter_metadata.waybill.mcp_servername == "control-plane" && has(metadata.filter_metadata.waybill.rpc_id)
                && response.code == 429
        status_code: 200
        body_format_override:
          content_type: application/json
          text_format_source:
            inline_string: >-
              {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31429,
              "message":"The gateway limits the rate of this call. Try again later.",
              "data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
