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
                  - name: router
                    typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router }
                route_config:
                  virtual_hosts:
                    - name: a2a.weather
                      domains: [ weather.example, weather.example., weather.example:*, weather.example.:* ]
                      routes:
                        - name: a2a.weather
                          match: { prefix: /, grpc: {} }
                          route:
                            cluster: a2a.weather:grpc
                            host_rewrite_literal: 127.0.0.1:8082
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                        - name: a2a.weather
                          match: { path_separated_prefix: /a2a }
                          route:
                            cluster: a2a.weather
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                        - name: a2a:unknown
                          match: { prefix: / }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                    - name: agents
                      domains: [ "*" ]
                      routes:
                        # A timeout of 0s lets streams live. Each protocol's prefix ends in a labelled 404.
                        - name: mcp.control-plane
                          match: { path_separated_prefix: /mcp/control-plane }
                          route:
                            cluster: mcp.control-plane
                            prefix_rewrite: /mcp
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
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
    - name: a2a.weather:grpc
      load_assignment:
        cluster_name: a2a.weather:grpc
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8082 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http2_protocol_options: {} }
