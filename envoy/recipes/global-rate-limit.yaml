# Limits that all Envoys share, counted by Envoy's rate-limit service. The numbers are in ../ratelimit-service.yaml.
http_filters:
  - name: ratelimit
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
      domain: agents
      timeout: 1s
      # By default there is no limit while the service is down.
      failure_mode_deny: true
      status_on_error: { code: ServiceUnavailable }
      rate_limited_as_resource_exhausted: true
      rate_limit_service:
        transport_api_version: V3
        grpc_service: { envoy_grpc: { cluster_name: ratelimit } }
virtual_host:
  rate_limits:
    - actions:
        - &agent { request_headers: { header_name: x-a2a-agent, descriptor_key: agent } }
    - actions:
        - &server { request_headers: { header_name: x-mcp-servername, descriptor_key: server } }
        - request_headers: { header_name: x-mcp-toolname, descriptor_key: tool }
    - actions:
        - &caller
          metadata:
            descriptor_key: caller
            metadata_key: { key: envoy.filters.http.jwt_authn, path: [{ key: caller }, { key: sub }] }
            # Without this, a token with no subject escapes the limit.
            default_value: anonymous
        - *agent
    - actions: [*caller, *server]
clusters:
  - name: ratelimit
    type: STRICT_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: ratelimit
      endpoints:
        [{ lb_endpoints: [{ endpoint: { address: { socket_address: { address: ratelimit, port_value: 8081 } } } }] }]
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: { http2_protocol_options: {} }
