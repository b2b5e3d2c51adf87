# Envoy 1.36 or later in front of MCP servers and A2A agents. Written by `waybill envoy-config`.

admin: { address: { socket_address: { address: 127.0.0.1, port_value: 9901 } } }
static_resources:
  listeners:
    - name: agents
      address: { socket_address: { address: "127.0.0.1", port_value: 10000 } }
      # The body limit for HTTP/1 clients. It is a little above maxBodyBytes, so that Waybill's 413 is the one they get.
      per_connection_buffer_limit_bytes: 17825792
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: agents
                # Clients may not steer Envoy with x-envoy-* headers, such as those that retry a call.
                use_remote_address: true
                # The body limit for HTTP/2 clients.
                http2_protocol_options: { initial_stream_window_size: 17825792 }
                # Bodies are buffered, so an upload may not take for ever.
                request_timeout: 300s
                http_filters:
                  - name: waybill
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                      grpc_service: { envoy_grpc: { cluster_name: waybill } }
                      # A request that Waybill has not labelled goes nowhere.
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      message_timeout: 5s
                      # The whole body is checked before any of it is forwarded. Responses are never held.
                      processing_mode:
                        request_header_mode: SEND
                        request_body_mode: BUFFERED
                        request_trailer_mode: SEND
                        response_header_mode: SKIP
                      metadata_options: { receiving_namespaces: { untyped: [ waybill ] } }
                  # For routes that are neither MCP nor A2A: strips forged labels with no call to Waybill, and spares keepHeaders.
                  - name: waybill.strip
                    disabled: true
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      mutations:
                        request_mutations:
                          - { append: { header: { key: kept-x-a2a-extensions, value: "%REQ(x-a2a-extensions)%" } } }
                          - { append: { header: { key: kept-x-a2a-notification-token, value: "%REQ(x-a2a-notification-token)%" } } }
                          - { remove_on_match: { key_matcher: { safe_regex: { regex: "^x[-_](a2a|mcp)[-_].*" } } } }
                          - { append: { header: { key: x-a2a-extensions, value: "%REQ(kept-x-a2a-extensions)%" } } }
                          - { remove: kept-x-a2a-extensions }
                          - { append: { header: { key: x-a2a-notification-token, value: "%REQ(kept-x-a2a-notification-token)%" } } }
                          - { remove: kept-x-a2a-notification-token }
                  - name: jwt_authn
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                      providers:
                        issuer:
                          issuer: http://127.0.0.1:8083
                          remote_jwks: { http_uri: { uri: http://127.0.0.1:8083/jwks, cluster: issuer, timeout: 5s } }
                          # Only here. By default Envoy also takes a token from the query.
                          from_headers:
                            - name: Authorization
                              value_prefix: "Bearer "
                          require_expiration: true
                          # The backend is the token's audience, so it may check the token again.
                          forward: true
                          # Rules, rate limits, the log and the gate read the claims under this name.
                          payload_in_metadata: caller
                      # The first rule that matches decides. A request with no label is not MCP or A2A, and matches none.
                      rules:
                        # Public cards and OPTIONS need no token.
                        - match:
                            prefix: /
                            headers:
                              - name: x-a2a-method
                                string_match: { safe_regex: { regex: GetAgentCard|none } }
                        - { match: { prefix: /, headers: [ { name: x-mcp-method, string_match: { exact: none } } ] } }
                        - match: { prefix: /, headers: [ { name: x-a2a-agent, string_match: { exact: weather } } ] }
                          requires: { provider_and_audiences: { provider_name: issuer, audiences: [ https://agents.example/a2a/weather ] } }
                        - match: { prefix: /, headers: [ { name: x-mcp-servername, string_match: { exact: control-plane } } ] }
                          requires:
                            provider_and_audiences: { provider_name: issuer, audiences: [ https://agents.example/mcp/control-plane ] }
                        # The built-in server of approvals, if you use them. The audience is approvals.audience.
                        - match: { prefix: /, headers: [ { name: x-mcp-servername, string_match: { exact: approvals } } ] }
                          requires: { provider_and_audiences: { provider_name: issuer, audiences: [ https://agents.example/approvals ] } }
                        # No token is good for a name that has no rule above.
                        - match: { prefix: /, headers: [ { name: x-a2a-agent, present_match: true } ] }
                          requires: { provider_and_audiences: { provider_name: issuer, audiences: [ urn:waybill:nobody ] } }
                        - match: { prefix: /, headers: [ { name: x-mcp-servername, present_match: true } ] }
                          requires: { provider_and_audiences: { provider_name: issuer, audiences: [ urn:waybill:nobody ] } }
                  - name: rbac
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules:
                        action: ALLOW
                        policies:
                          # Public cards, OPTIONS, and routes that are neither MCP nor A2A.
                          public:
                            principals: [ { any: true } ]
                            permissions:
                              - { header: { name: x-a2a-method, string_match: { safe_regex: { regex: GetAgentCard|none } } } }
                              - { header: { name: x-mcp-method, string_match: { exact: none } } }
                              - not_rule:
                                  or_rules:
                                    rules:
                                      - { header: { name: x-a2a-agent, present_match: true } }
                                      - { header: { name: x-mcp-servername, present_match: true } }

                          # By agent and by method: the role `user` may ask the weather agent, and read from it.
                          ask-weather:
                            principals:
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: roles } ]
                                    value: { list_match: { one_of: { string_match: { exact: user } } } }
                            permissions:
                              - and_rules:
                                  rules:
                                    - { header: { name: x-a2a-agent, string_match: { exact: weather } } }
                                    - or_rules:
                                        rules:
                                          - header:
                                              name: x-a2a-method
                                              string_match: { safe_regex: { regex: SendMessage|SendStreamingMessage } }
                                          - { header: { name: x-a2a-access, string_match: { exact: read } } }

                          # By access: `user` may connect to the server, list its tools and call those marked `read`.
                          read-control-plane:
                            principals:
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: roles } ]
                                    value: { list_match: { one_of: { string_match: { exact: user } } } }
                            permissions:
                              - and_rules:
                                  rules:
                                    - { header: { name: x-mcp-servername, string_match: { exact: control-plane } } }
                                    - { header: { name: x-mcp-access, string_match: { exact: read } } }
                                    - { not_rule: { header: { name: x-mcp-promptname, string_match: { exact: other } } } }

                          # With approvals: `user` may ask for one. No tool of that server can give one.
                          ask-for-approval:
                            principals:
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: roles } ]
                                    value: { list_match: { one_of: { string_match: { exact: user } } } }
                            permissions:
                              - and_rules:
                                  rules:
                                    - { header: { name: x-mcp-servername, string_match: { exact: approvals } } }
                                    - or_rules:
                                        rules:
                                          - { header: { name: x-mcp-access, string_match: { exact: read } } }
                                          - { header: { name: x-mcp-toolname, string_match: { exact: request_approval } } }

                          # By method and by tool. CancelTask is also tasks/cancel, REST's :cancel and the gRPC call.
                          operate:
                            principals:
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: roles } ]
                                    value: { list_match: { one_of: { string_match: { exact: operator } } } }
                            permissions:
                              - and_rules:
                                  rules:
                                    - { header: { name: x-a2a-agent, string_match: { exact: weather } } }
                                    - { header: { name: x-a2a-method, string_match: { exact: CancelTask } } }
                              - and_rules:
                                  rules:
                                    - { header: { name: x-mcp-servername, string_match: { exact: control-plane } } }
                                    - { header: { name: x-mcp-toolname, string_match: { exact: restart_deploy } } }

                          # One rule for every tool: the token's `tools` claim lists what it may call. Its audience ties it to one server.
                          tools-in-token:
                            principals: [ { any: true } ]
                            permissions: [ { header: { name: x-mcp-toolname, string_match: { exact: other }, invert_match: true } } ]
                            # request.headers["x-mcp-toolname"] in metadata.filter_metadata["envoy.filters.http.jwt_authn"].caller.tools
                            condition:
                              call_expr:
                                function: "@in"
                                args:
                                  - select_expr:
                                      field: x-mcp-toolname
                                      operand: { select_expr: { field: headers, operand: { ident_expr: { name: request } } } }
                                  - select_expr:
                                      field: tools
                                      operand:
                                        select_expr:
                                          field: caller
                                          operand:
                                            select_expr:
                                              field: envoy.filters.http.jwt_authn
                                              operand: { select_expr: { field: filter_metadata, operand: { ident_expr: { name: metadata } } } }
                  # Last before the router, so that it sees only what was authenticated, allowed and counted.
                  - name: waybill.gate
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                      grpc_service: { envoy_grpc: { cluster_name: waybill.gate } }
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      message_timeout: 10s
                      processing_mode:
                        request_header_mode: SEND
                        request_body_mode: BUFFERED
                        request_trailer_mode: SEND
                        response_header_mode: SEND
                        response_body_mode: STREAMED
                      # Lets the gate turn Envoy's retries off, so that a call runs once.
                      mutation_rules: { allow_envoy: true }
                      metadata_options:
                        forwarding_namespaces: { untyped: [ waybill, envoy.filters.http.jwt_authn ] }
                        receiving_namespaces: { untyped: [ waybill ] }
                  - name: router
                    typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router }
                route_config:
                  virtual_hosts:
                    - name: agents
                      domains: [ "*" ]
                      routes:
                        # A timeout of 0s lets streams live. Each protocol's prefix ends in a labelled 404.
                        - name: approvals
                          match: { path_separated_prefix: /approvals }
                          route: { cluster: waybill.approvals, retry_policy: { retry_on: connect-failure, num_retries: 2 } }
                          typed_per_filter_config:
                            waybill: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.gate: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.strip: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {} }
                        - name: mcp.control-plane
                          match: { path_separated_prefix: /mcp/control-plane }
                          route:
                            cluster: mcp.control-plane
                            prefix_rewrite: /mcp
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                        - name: mcp.approvals
                          match: { path_separated_prefix: /mcp/approvals }
                          route:
                            cluster: waybill.approvals
                            prefix_rewrite: /mcp
                            retry_policy: { retry_on: connect-failure, num_retries: 2 }
                        - name: a2a.weather
                          match: { path_separated_prefix: /a2a/weather }
                          route:
                            cluster: a2a.weather
                            prefix_rewrite: /a2a
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                        - name: a2a:unknown
                          match: { path_separated_prefix: /a2a }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        - name: mcp:unknown
                          match: { path_separated_prefix: /mcp }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        # Your other routes go here. With this typed_per_filter_config they never buffer, and outlive Waybill.
                        - name: everything-else
                          match: { prefix: / }
                          direct_response: { status: 404 }
                          typed_per_filter_config:
                            waybill: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.gate: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.strip: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {} }
                access_log:
                  - name: waybill.log
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                      log_format:
                        omit_empty_values: true
                        json_format:
                          time: "%START_TIME%"
                          method: "%REQ(:METHOD)%"
                          # As the client sent it, less the query, which can hold a credential.
                          path: "%PATH(NQ:ORIG_OR_PATH)%"
                          user_id: "%DYNAMIC_METADATA(envoy.filters.http.jwt_authn:caller:sub)%"
                          response_code: "%RESPONSE_CODE%"
                          response_code_details: "%RESPONSE_CODE_DETAILS%"
                          grpc_status: "%GRPC_STATUS%"
                          duration_ms: "%DURATION%"
                          request_id: "%REQ(X-REQUEST-ID)%"
                          # From metadata, never headers: if Envoy ends a request early, the headers are still the client's.
                          a2a_agent: "%DYNAMIC_METADATA(waybill:a2a_agent)%"
                          a2a_method: "%DYNAMIC_METADATA(waybill:a2a_method)%"
                          a2a_binding: "%DYNAMIC_METADATA(waybill:a2a_binding)%"
                          a2a_version: "%DYNAMIC_METADATA(waybill:a2a_version)%"
                          a2a_access: "%DYNAMIC_METADATA(waybill:a2a_access)%"
                          mcp_servername: "%DYNAMIC_METADATA(waybill:mcp_servername)%"
                          mcp_method: "%DYNAMIC_METADATA(waybill:mcp_method)%"
                          mcp_toolname: "%DYNAMIC_METADATA(waybill:mcp_toolname)%"
                          mcp_promptname: "%DYNAMIC_METADATA(waybill:mcp_promptname)%"
                          mcp_version: "%DYNAMIC_METADATA(waybill:mcp_version)%"
                          mcp_access: "%DYNAMIC_METADATA(waybill:mcp_access)%"
                          mcp_resource: "%DYNAMIC_METADATA(waybill:mcp_resource)%"
                          reason: "%DYNAMIC_METADATA(waybill:reason)%"
                          would_refuse: "%DYNAMIC_METADATA(waybill:would_refuse)%"
                          rpc_id: "%DYNAMIC_METADATA(waybill:rpc_id)%"
                          raw_method: "%DYNAMIC_METADATA(waybill:raw_method)%"
                          raw_name: "%DYNAMIC_METADATA(waybill:raw_name)%"
                          a2a_task_id: "%DYNAMIC_METADATA(waybill:a2a_task_id)%"
                          a2a_context_id: "%DYNAMIC_METADATA(waybill:a2a_context_id)%"
                          a2a_task_state: "%DYNAMIC_METADATA(waybill:a2a_task_state)%"
                          a2a_events: "%DYNAMIC_METADATA(waybill:a2a_events)%"
                          a2a_duplicate: "%DYNAMIC_METADATA(waybill:a2a_duplicate)%"
                          mcp_outcome: "%DYNAMIC_METADATA(waybill:mcp_outcome)%"
                          rpc_error_code: "%DYNAMIC_METADATA(waybill:rpc_error_code)%"
                          approval_id: "%DYNAMIC_METADATA(waybill:approval_id)%"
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
                              response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding == "rest" && metadata.filter_metadata.waybill.a2a_version == "0.3"
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"code":-31%RESPONSE_CODE%,"message":"The gateway denied this call (HTTP %RESPONSE_CODE%).", "data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}
                    # A2A v1.0 over REST: 403.
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: >-
                              response.code == 403 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding == "rest"
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"error":{"code":403,"status":"PERMISSION_DENIED","message":"The gateway denied this call (HTTP %RESPONSE_CODE%).", "details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill", "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
                    # A2A v1.0 over REST: 429.
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: >-
                              response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding == "rest"
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"The gateway denied this call (HTTP %RESPONSE_CODE%).", "details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill", "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
                    # A2A over JSON-RPC. `rpc_id` is JSON text, so it goes in without quotes.
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: >-
                              response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding == "jsonrpc" && has(metadata.filter_metadata.waybill.rpc_id)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31%RESPONSE_CODE%, "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).", "data":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"denied","domain":"waybill", "metadata":{"requestId":"%REQ(X-REQUEST-ID)%"}}]}}
                    # MCP.
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: >-
                              response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason) && has(metadata.filter_metadata.waybill.rpc_id)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"jsonrpc":"2.0","id":%DYNAMIC_METADATA(waybill:rpc_id)%,"error":{"code":-31%RESPONSE_CODE%, "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).","data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
                    # Either protocol, with no id to echo.
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: >-
                              response.code in [403, 429] && !has(metadata.filter_metadata.waybill.reason) && (has(metadata.filter_metadata.waybill.mcp_method) || metadata.filter_metadata.waybill.a2a_binding == "jsonrpc")
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: >-
                            {"jsonrpc":"2.0","id":null,"error":{"code":-31%RESPONSE_CODE%, "message":"The gateway denied this call (HTTP %RESPONSE_CODE%).","data":{"reason":"denied","requestId":"%REQ(X-REQUEST-ID)%"}}}
  clusters:
    # Node drops a connection after about 1000 stream resets, so Envoy renews each after 900 requests.
    - name: waybill
      load_assignment:
        cluster_name: waybill
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 9002 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { max_requests_per_connection: 900 }
          explicit_http_config: { http2_protocol_options: {} }
      health_checks:
        - timeout: 1s
          interval: 1s
          no_traffic_interval: 1s
          unhealthy_threshold: 1
          healthy_threshold: 1
          grpc_health_check: {}
      common_lb_config: { healthy_panic_threshold: { value: 1 } }
    - name: waybill.gate
      load_assignment:
        cluster_name: waybill.gate
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 9004 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { max_requests_per_connection: 900 }
          explicit_http_config: { http2_protocol_options: {} }
      health_checks:
        - timeout: 1s
          interval: 1s
          no_traffic_interval: 1s
          unhealthy_threshold: 1
          healthy_threshold: 1
          grpc_health_check: {}
      common_lb_config: { healthy_panic_threshold: { value: 1 } }
    - name: waybill.approvals
      load_assignment:
        cluster_name: waybill.approvals
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 9005 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
    - name: mcp.control-plane
      load_assignment:
        cluster_name: mcp.control-plane
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8081 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
    - name: a2a.weather
      load_assignment:
        cluster_name: a2a.weather
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8081 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
    - name: issuer
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: issuer
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8083 } } } } ] }
