# Lets a browser application call agents and servers. Envoy answers preflights itself, before the labels.
http_filters:
  - name: cors
    typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors }
virtual_host:
  typed_per_filter_config:
    cors:
      "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.CorsPolicy
      allow_origin_string_match: [{ exact: "https://app.example" }]
      allow_methods: GET, HEAD, POST, DELETE
      # Envoy then allows whichever headers the page asks for. Each tool names its own Mcp-Param-* headers.
      allow_headers: "*"
      expose_headers: www-authenticate, retry-after, location, etag, link, x-request-id, x-waybill-limit, a2a-extensions, x-a2a-extensions, mcp-session-id, mcp-protocol-version
      forward_not_matching_preflights: false
