# Limits by agent, by tool and by caller, counted by each Envoy for itself. A request must fit every limit it meets.
http_filters:
  - name: local_ratelimit
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      stat_prefix: agents
      filter_enabled: { default_value: { numerator: 100 } }
      filter_enforced: { default_value: { numerator: 100 } }
      rate_limited_as_resource_exhausted: true
      # For requests that meet no limit below, such as those of other routes.
      token_bucket: { max_tokens: 1000000, tokens_per_fill: 1000000, fill_interval: 1s }
      always_consume_default_token_bucket: false
      # Envoy remembers 20 callers by default, so 20 others would refill a spent bucket.
      max_dynamic_descriptors: 100000
      rate_limits:
        - actions:
            - &agent { request_headers: { header_name: x-a2a-agent, descriptor_key: agent } }
        - actions:
            - &server { request_headers: { header_name: x-mcp-servername, descriptor_key: server } }
            - request_headers: { header_name: x-mcp-toolname, descriptor_key: tool }
        - actions:
            - *agent
            - &caller
              metadata:
                descriptor_key: caller
                metadata_key: { key: envoy.filters.http.jwt_authn, path: [{ key: caller }, { key: sub }] }
                # Without this, a token with no subject escapes the limit.
                default_value: anonymous
        - actions: [*server, *caller]
      descriptors:
        - entries: [{ key: agent, value: weather }]
          token_bucket: { max_tokens: 600, tokens_per_fill: 600, fill_interval: 60s }
        - entries: [{ key: server, value: control-plane }, { key: tool, value: restart_deploy }]
          token_bucket: { max_tokens: 2, tokens_per_fill: 2, fill_interval: 3600s }
        # With no values, each caller has a bucket of its own at each agent or server.
        - entries: [{ key: agent }, { key: caller }]
          token_bucket: { max_tokens: 120, tokens_per_fill: 120, fill_interval: 60s }
        - entries: [{ key: server }, { key: caller }]
          token_bucket: { max_tokens: 120, tokens_per_fill: 120, fill_interval: 60s }
