# Lets a browser application call agents and servers. Envoy answers preflights itself, before the labels.
http_filters:
  - name: cors
    typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors }
virtual_host:
  typed_per_filter_config:
    cors:
      "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.CorsPolicy
      allow_origin_string_match: [{ exact: "https://app.example" }]
      allow_methods: GET, POST, DELETE
      allow_headers: authorization, content-type, last-event-id, a2a-version, a2a-extensions, mcp-protocol-version, mcp-session-id, mcp-method, mcp-name
      expose_headers: www-authenticate, x-request-id, a2a-extensions, mcp-session-id
      forward_not_matching_preflights: false
