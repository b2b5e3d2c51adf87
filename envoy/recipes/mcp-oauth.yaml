# With jwt.yaml: tells an MCP client that has no token where to get one.
# Change: id.example (your issuer), agents.example (your gateway), and one route for each server.
# List this before the denials recipes: the first mapper that matches decides.
http_connection_manager:
  local_reply_config:
    mappers:
      - filter:
          extension_filter:
            name: cel
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
              expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill.mcp_method)
        # Envoy answers a token for another audience with 403, but only a 401 makes a client fetch a new one.
        status_code: 401
        headers_to_add:
          - append_action: OVERWRITE_IF_EXISTS_OR_ADD
            header:
              key: www-authenticate
              value: Bearer resource_metadata="https://agents.example/.well-known/oauth-protected-resource/mcp/%DYNAMIC_METADATA(waybill:mcp_servername)%"
routes:
  - name: protected-resource.control-plane
    match: { path: /.well-known/oauth-protected-resource/mcp/control-plane }
    response_headers_to_add: [{ header: { key: content-type, value: application/json } }]
    direct_response:
      status: 200
      body:
        inline_string: '{"resource":"https://agents.example/mcp/control-plane","authorization_servers":["https://id.example"]}'
  # The built-in server of approvals, if you use them.
  - name: protected-resource.approvals
    match: { path: /.well-known/oauth-protected-resource/mcp/approvals }
    response_headers_to_add: [{ header: { key: content-type, value: application/json } }]
    direct_response:
      status: 200
      body:
        inline_string: '{"resource":"https://agents.example/mcp/approvals","authorization_servers":["https://id.example"]}'
