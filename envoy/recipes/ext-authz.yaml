# Asks a service of yours about each request. It runs after Waybill, so the labels that it sees are true.
http_filters:
  - name: ext_authz
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
      failure_mode_allow: false
      status_on_error: { code: ServiceUnavailable }
      # An HTTP service gets only the host, verb, path and token unless more is listed.
      allowed_headers: { patterns: [{ prefix: x-a2a- }, { prefix: x-mcp- }] }
      http_service:
        server_uri: { uri: "http://authz", cluster: authz, timeout: 1s }
clusters:
  - name: authz
    type: STRICT_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: authz
      endpoints:
        [{ lb_endpoints: [{ endpoint: { address: { socket_address: { address: authz, port_value: 8080 } } } }] }]
