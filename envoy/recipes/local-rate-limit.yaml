# Limits by caller, by agent and by tool, counted by each Envoy for itself. A request must fit every limit it meets.
# The `limits` key of Waybill's config writes such filters for you.
#
# An entry of `rate_limits` picks calls, and a descriptor holds their number. If two descriptors fit one entry, Envoy
# applies only one, and may pick the other at its next start. So give each limit per caller an entry and a name of its own.
http_filters:
  # Limits per caller have a filter of their own, and come first. So the calls that they refuse use up no shared limit.
  - name: local_ratelimit.callers
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      stat_prefix: callers
      filter_enabled: { default_value: { numerator: 100 } }
      filter_enforced: { default_value: { numerator: 100 } }
      rate_limited_as_resource_exhausted: true
      # Envoy remembers 20 callers by default, so 20 others would refill a spent bucket.
      max_dynamic_descriptors: 100000
      rate_limits:
        - actions:
            - generic_key: { descriptor_key: limit, descriptor_value: each-agent }
            - request_headers: { header_name: x-a2a-agent, descriptor_key: agent }
            - &caller
              metadata:
                descriptor_key: caller
                metadata_key: { key: envoy.filters.http.jwt_authn, path: [{ key: caller }, { key: sub }] }
                # Without this, a token with no subject escapes the limit.
                default_value: anonymous
        - actions:
            - generic_key: { descriptor_key: limit, descriptor_value: each-server }
            - request_headers: { header_name: x-mcp-servername, descriptor_key: server }
            - *caller
        # To hold each caller to less at one server, remove the # from these lines and from the last descriptor.
        # - actions:
        #     - header_value_match:
        #         descriptor_key: limit
        #         descriptor_value: one-server
        #         headers: [{ name: x-mcp-servername, string_match: { exact: control-plane } }]
        #     - *caller
      # A key with no value has a bucket for each value: here, for each caller at each agent or server.
      descriptors:
        - entries: [{ key: limit, value: each-agent }, { key: agent }, { key: caller }]
          token_bucket: { max_tokens: 120, tokens_per_fill: 120, fill_interval: 60s }
        - entries: [{ key: limit, value: each-server }, { key: server }, { key: caller }]
          token_bucket: { max_tokens: 120, tokens_per_fill: 120, fill_interval: 60s }
        # - entries: [{ key: limit, value: one-server }, { key: caller }]
        #   token_bucket: { max_tokens: 30, tokens_per_fill: 30, fill_interval: 60s }
  # Limits that all callers share. Each descriptor has all of its values, so no two fit the same entry.
  - name: local_ratelimit
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      stat_prefix: agents
      filter_enabled: { default_value: { numerator: 100 } }
      filter_enforced: { default_value: { numerator: 100 } }
      rate_limited_as_resource_exhausted: true
      rate_limits:
        - actions:
            - request_headers: { header_name: x-a2a-agent, descriptor_key: agent }
        - actions:
            - request_headers: { header_name: x-mcp-servername, descriptor_key: server }
            - request_headers: { header_name: x-mcp-toolname, descriptor_key: tool }
      descriptors:
        - entries: [{ key: agent, value: weather }]
          token_bucket: { max_tokens: 600, tokens_per_fill: 600, fill_interval: 60s }
        - entries: [{ key: server, value: control-plane }, { key: tool, value: restart_deploy }]
          token_bucket: { max_tokens: 2, tokens_per_fill: 2, fill_interval: 3600s }
