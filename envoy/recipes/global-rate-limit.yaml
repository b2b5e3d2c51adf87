# Limits that all Envoys share, counted by Envoy's rate-limit service. The numbers are in ../ratelimit-service.yaml.
# The `limits` and `rateLimitService` keys of Waybill's config write both files for you.
http_filters:
  # Limits per caller have a filter of their own, and come first. So the calls that they refuse use up no shared limit.
  - name: ratelimit.callers
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
      stage: 1
      domain: agents
      timeout: 1s
      # By default there is no limit while the service is down.
      failure_mode_deny: true
      status_on_error: { code: ServiceUnavailable }
      rate_limited_as_resource_exhausted: true
      rate_limit_service: &service
        transport_api_version: V3
        grpc_service: { envoy_grpc: { cluster_name: ratelimit } }
  - name: ratelimit
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
      domain: agents
      timeout: 1s
      failure_mode_deny: true
      status_on_error: { code: ServiceUnavailable }
      rate_limited_as_resource_exhausted: true
      rate_limit_service: *service
virtual_host:
  # For each entry the service applies one number, the one that fits best. Two limits on the same calls need two entries.
  rate_limits:
    - stage: 1
      actions:
        - &caller
          metadata:
            descriptor_key: caller
            metadata_key: { key: envoy.filters.http.jwt_authn, path: [{ key: caller }, { key: sub }] }
            # Without this, a token with no subject escapes the limit.
            default_value: anonymous
        - &agent { request_headers: { header_name: x-a2a-agent, descriptor_key: agent } }
    - stage: 1
      actions:
        - *caller
        - &server { request_headers: { header_name: x-mcp-servername, descriptor_key: server } }
    - actions: [*agent]
    - actions:
        - *server
        - request_headers: { header_name: x-mcp-toolname, descriptor_key: tool }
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
