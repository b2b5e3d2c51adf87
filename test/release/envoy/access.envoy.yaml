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
                scheme_header_transformation: { match_upstream: true }
                # nginx forwards in HTTP/1.0 by default, and Apache HttpClient offers an upgrade to TLS.
                http_protocol_options:
                  accept_http_10: true
                  ignore_http_11_upgrade: [ { prefix: TLS/, ignore_case: true }, { prefix: HTTP/1., ignore_case: true } ]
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
                  # Demands a token on each route that names one of these requirements.
                  - name: waybill.auth
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                      providers:
                        issuer:
                          issuer: http://127.0.0.1:8083
                          remote_jwks:
                            http_uri: { uri: http://127.0.0.1:8083/jwks, cluster: waybill.jwks, timeout: 5s }
                            cache_duration: 300s
                            async_fetch: {}
                          # Only here. By default Envoy also takes a token from the query.
                          from_headers:
                            - name: authorization
                              value_prefix: "Bearer "
                            - name: authorization
                              value_prefix: "bearer "
                          require_expiration: true
                          # The gate may exchange the token. Each route then decides whether its backend gets it.
                          forward: true
                          payload_in_metadata: caller
                          normalize_payload_in_metadata: { space_delimited_claims: [ scope, scp ] }
                      requirement_map:
                        mcp.files: { provider_and_audiences: { provider_name: issuer, audiences: [ https://agents.example/mcp/files ] } }
                        any-name: { provider_and_audiences: { provider_name: issuer, audiences: [ https://agents.example/mcp/files ] } }
                  # Runs each route's access rules. On a route that has none, it denies calls to agents and servers.
                  - name: waybill.access
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules_stat_prefix: waybill_access_
                      rules:
                        action: ALLOW
                        policies:
                          ~needs-no-grant:
                            permissions: [ { any: true } ]
                            principals:
                              - and_ids:
                                  ids:
                                    - or_ids:
                                        ids:
                                          - not_id:
                                              or_ids:
                                                ids:
                                                  - sourced_metadata: { metadata_matcher: { filter: waybill, path: [ { key: a2a_agent } ], value: { present_match: true } } }
                                                  - sourced_metadata:
                                                      metadata_matcher: { filter: waybill, path: [ { key: mcp_servername } ], value: { present_match: true } }
                                          - sourced_metadata:
                                              metadata_matcher:
                                                filter: waybill
                                                path: [ { key: a2a_method } ]
                                                value:
                                                  or_match: { value_matchers: [ { string_match: { exact: GetAgentCard } }, { string_match: { exact: none } } ] }
                                          - sourced_metadata:
                                              metadata_matcher: { filter: waybill, path: [ { key: mcp_method } ], value: { string_match: { exact: none } } }
                  # Runs each route's rule on the name. It is late, so that no filter picks another route after it.
                  - name: waybill.name
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules_stat_prefix: waybill_name_
                  # Last before the router, so that it sees only what was authenticated, allowed and counted.
                  - name: waybill.gate
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                      grpc_service: { envoy_grpc: { cluster_name: waybill.gate } }
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      message_timeout: 10s
                      # Lets a large reply wait its turn in a busy gate.
                      max_message_timeout: 60s
                      processing_mode:
                        request_header_mode: SEND
                        request_body_mode: BUFFERED
                        request_trailer_mode: SEND
                        response_header_mode: SEND
                        response_body_mode: STREAMED
                        response_trailer_mode: SEND
                      # Lets the gate do without the body of a call that it can judge by its labels.
                      allow_mode_override: true
                      # Lets the gate turn Envoy's retries off, so that a call runs once.
                      mutation_rules: { allow_envoy: true }
                      metadata_options:
                        forwarding_namespaces: { untyped: [ waybill, envoy.filters.http.jwt_authn ] }
                        receiving_namespaces: { untyped: [ waybill ] }
                  # Adds the query of a backend's url, and gives its redirects public paths.
                  - name: waybill.address
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                      clear_route_cache: false
                      source_codes:
                        no-body:
                          inline_string: |
                            function envoy_on_request(handle)
                              local body = handle:body()
                              if body and body:length() > 0 then handle:respond({ [":status"] = "404" }, "") end
                            end
                        outward:
                          inline_string: "-- Servers decode a name, and some ignore its case, its punctuation or an index such as [0].

                            local function name_of(parameter)

                            \  local decoded = parameter:match(\"^[^=]*\"):gsub(\"%%(%x%x)\", function(hex) return string.char(tonumber(hex, 16)) end)

                            \  return (decoded:match(\"^[^[%z]*\"):lower():gsub(\"[^%w\\128-\\255]\", \"\"))

                            end


                            -- The parameters of a query, less those whose names the url's own query has.

                            local function other_parameters(query, own)

                            \  local parameters, is_own = {}, {}

                            \  for parameter in (own or \"\"):gmatch(\"[^&]+\") do is_own[name_of(parameter)] = true end

                            \  for parameter in query:gmatch(\"[^&]+\") do

                            \    if not is_own[name_of(parameter)] then table.insert(parameters, parameter) end

                            \  end

                            \  return parameters

                            end


                            -- The url's query may hold a key, and is added again on the way in.

                            local function without_own_query(route, address)

                            \  local path, query = address:match(\"^([^?]*)%?(.*)$\")

                            \  if not path or not route:get(\"query\") then return address end

                            \  local rest = table.concat(other_parameters(query, route:get(\"query\")), \"&\")

                            \  return rest == \"\" and path or path .. \"?\" .. rest

                            end


                            local function is_under(address, base)

                            \  return address:sub(1, #base) == base and address:sub(#base + 1):match(\"^[^/?#]\") == nil

                            end


                            local function plain(host)

                            \  return (host:lower():gsub(\":80$\", \"\"):gsub(\":443$\", \"\"))

                            end


                            -- Gives nil for an address that is not the backend's, or that no route leads to.

                            local function public_address(route, address)

                            \  local host, path = address:match(\"^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]*)(.*)$\")

                            \  if host and plain(host) ~= plain(route:get(\"host\")) then return nil end

                            \  -- A server that knows its public path has named it already.

                            \  if not host and (not address:find(\"^/\") or is_under(address, route:get(\"outer\"))) then return nil end

                            \  path = path or address

                            \  if path:find(\"^/[/\\\\]\") or not is_under(path, route:get(\"inner\")) then return nil end

                            \  local public = route:get(\"outer\") .. path:sub(#route:get(\"inner\") + 1)

                            \  if public:find(\"^/[/\\\\]\") then return nil end

                            \  return public:find(\"^/\") and public or \"/\" .. public

                            end


                            function envoy_on_response(handle)

                            \  local headers = handle:headers()

                            \  for _, name in ipairs({ \"location\", \"content-location\" }) do

                            \    local address = headers:get(name)

                            \    local route = handle:filterContext()

                            \    local public = address and (public_address(route, address) or address)

                            \    -- An address elsewhere, such as a sign-in's, may need a parameter of the same name.

                            \    if public and (public ~= address or not address:find(\"//\", 1, true)) then

                            \      headers:replace(name, without_own_query(route, public))

                            \    end

                            \  end

                            end\n"
                        both-ways:
                          inline_string: "-- Servers decode a name, and some ignore its case, its punctuation or an index such as [0].

                            local function name_of(parameter)

                            \  local decoded = parameter:match(\"^[^=]*\"):gsub(\"%%(%x%x)\", function(hex) return string.char(tonumber(hex, 16)) end)

                            \  return (decoded:match(\"^[^[%z]*\"):lower():gsub(\"[^%w\\128-\\255]\", \"\"))

                            end


                            -- The parameters of a query, less those whose names the url's own query has.

                            local function other_parameters(query, own)

                            \  local parameters, is_own = {}, {}

                            \  for parameter in (own or \"\"):gmatch(\"[^&]+\") do is_own[name_of(parameter)] = true end

                            \  for parameter in query:gmatch(\"[^&]+\") do

                            \    if not is_own[name_of(parameter)] then table.insert(parameters, parameter) end

                            \  end

                            \  return parameters

                            end


                            -- The url's query may hold a key, and is added again on the way in.

                            local function without_own_query(route, address)

                            \  local path, query = address:match(\"^([^?]*)%?(.*)$\")

                            \  if not path or not route:get(\"query\") then return address end

                            \  local rest = table.concat(other_parameters(query, route:get(\"query\")), \"&\")

                            \  return rest == \"\" and path or path .. \"?\" .. rest

                            end


                            local function is_under(address, base)

                            \  return address:sub(1, #base) == base and address:sub(#base + 1):match(\"^[^/?#]\") == nil

                            end


                            local function plain(host)

                            \  return (host:lower():gsub(\":80$\", \"\"):gsub(\":443$\", \"\"))

                            end


                            -- Gives nil for an address that is not the backend's, or that no route leads to.

                            local function public_address(route, address)

                            \  local host, path = address:match(\"^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]*)(.*)$\")

                            \  if host and plain(host) ~= plain(route:get(\"host\")) then return nil end

                            \  -- A server that knows its public path has named it already.

                            \  if not host and (not address:find(\"^/\") or is_under(address, route:get(\"outer\"))) then return nil end

                            \  path = path or address

                            \  if path:find(\"^/[/\\\\]\") or not is_under(path, route:get(\"inner\")) then return nil end

                            \  local public = route:get(\"outer\") .. path:sub(#route:get(\"inner\") + 1)

                            \  if public:find(\"^/[/\\\\]\") then return nil end

                            \  return public:find(\"^/\") and public or \"/\" .. public

                            end


                            function envoy_on_response(handle)

                            \  local headers = handle:headers()

                            \  for _, name in ipairs({ \"location\", \"content-location\" }) do

                            \    local address = headers:get(name)

                            \    local route = handle:filterContext()

                            \    local public = address and (public_address(route, address) or address)

                            \    -- An address elsewhere, such as a sign-in's, may need a parameter of the same name.

                            \    if public and (public ~= address or not address:find(\"//\", 1, true)) then

                            \      headers:replace(name, without_own_query(route, public))

                            \    end

                            \  end

                            end


                            -- The url's parameters come first, and the client's own of those names are dropped.

                            function envoy_on_request(handle)

                            \  local query, headers = handle:filterContext():get(\"query\"), handle:headers()

                            \  local path, sent = headers:get(\":path\"):match(\"^([^?]*)%??(.*)$\")

                            \  local parameters = other_parameters(sent:gsub(\";\", \"%%3B\"), query)

                            \  table.insert(parameters, 1, query)

                            \  headers:replace(\":path\", path .. \"?\" .. table.concat(parameters, \"&\"))

                            end\n"
                  - name: router
                    typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router }
                route_config:
                  virtual_hosts:
                    - name: agents
                      domains: [ "*" ]
                      routes:
                        # A timeout of 0s lets streams live. Each protocol's prefix ends in a labelled 404.
                        - name: mcp.files
                          match:
                            path_separated_prefix: /mcp/files
                            dynamic_metadata: [ { filter: waybill, path: [ { key: mcp_method } ], value: { string_match: { exact: none } } } ]
                          route:
                            cluster: mcp.files
                            prefix_rewrite: /mcp
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                          request_headers_to_add: [ { header: { key: x-forwarded-proto, value: https }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                          request_headers_to_remove: [ authorization ]
                          typed_per_filter_config:
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    not-labelled-mcp.files:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - not_id:
                                            sourced_metadata:
                                              metadata_matcher: { filter: waybill, path: [ { key: mcp_servername } ], value: { string_match: { exact: files } } }
                            waybill.address:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
                              name: outward
                              filter_context: { host: 127.0.0.1:8081, inner: /mcp, outer: /mcp/files }
                        - name: mcp.files
                          match: { path_separated_prefix: /mcp/files }
                          route:
                            cluster: mcp.files
                            prefix_rewrite: /mcp
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                          request_headers_to_add: [ { header: { key: x-forwarded-proto, value: https }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                          request_headers_to_remove: [ authorization ]
                          metadata:
                            filter_metadata:
                              waybill:
                                challenge: Bearer resource_metadata="https://agents.example/.well-known/oauth-protected-resource/mcp/files"
                          typed_per_filter_config:
                            waybill.auth:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.PerRouteConfig
                              requirement_name: mcp.files
                            waybill.access:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_access_
                                rules:
                                  action: ALLOW
                                  policies:
                                    bob:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - and_ids:
                                            ids:
                                              - sourced_metadata:
                                                  metadata_matcher:
                                                    filter: envoy.filters.http.jwt_authn
                                                    path: [ { key: caller }, { key: sub } ]
                                                    value:
                                                      or_match:
                                                        value_matchers: [ { string_match: { exact: bob } }, { list_match: { one_of: { string_match: { exact: bob } } } } ]
                                              - or_ids:
                                                  ids:
                                                    - sourced_metadata:
                                                        metadata_matcher: { filter: waybill, path: [ { key: mcp_toolname } ], value: { string_match: { exact: write } } }
                                                    - sourced_metadata:
                                                        metadata_matcher:
                                                          filter: waybill
                                                          path: [ { key: mcp_method } ]
                                                          value:
                                                            or_match:
                                                              value_matchers:
                                                                - { string_match: { exact: initialize } }
                                                                - { string_match: { exact: server/discover } }
                                                                - { string_match: { exact: ping } }
                                                                - { string_match: { exact: logging/setLevel } }
                                                                - { string_match: { exact: response } }
                                                                - { string_match: { exact: stream } }
                                                                - { string_match: { exact: terminate } }
                                                                - { string_match: { exact: tools/list } }
                                                                - { string_match: { exact: prompts/list } }
                                                                - { string_match: { exact: resources/list } }
                                                                - { string_match: { exact: resources/templates/list } }
                                                                - { string_match: { exact: notifications/initialized } }
                                                                - { string_match: { exact: notifications/cancelled } }
                                                                - { string_match: { exact: notifications/progress } }
                                                                - { string_match: { exact: notifications/roots/list_changed } }
                                                                - { string_match: { exact: notifications/tasks/status } }
                                                                - { string_match: { exact: subscriptions/listen } }
                                                                - { string_match: { exact: completion/complete } }
                                                                - { string_match: { exact: resources/read } }
                                                                - { string_match: { exact: resources/subscribe } }
                                                                - { string_match: { exact: resources/unsubscribe } }
                                                                - { string_match: { exact: resources/directory/read } }
                                                                - { string_match: { exact: tasks/list } }
                                                                - { string_match: { exact: tasks/result } }
                                                                - { string_match: { exact: tasks/get } }
                                                                - { string_match: { exact: tasks/update } }
                                                                - { string_match: { exact: tasks/cancel } }
                                                                - { string_match: { exact: skills/list } }
                                                                - { string_match: { exact: skills/get } }
                                                                - { string_match: { exact: events/list } }
                                                                - { string_match: { exact: events/poll } }
                                                                - { string_match: { exact: events/stream } }
                                                                - { string_match: { exact: events/subscribe } }
                                                                - { string_match: { exact: events/unsubscribe } }
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    not-labelled-mcp.files:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - not_id:
                                            sourced_metadata:
                                              metadata_matcher: { filter: waybill, path: [ { key: mcp_servername } ], value: { string_match: { exact: files } } }
                            waybill.address:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
                              name: outward
                              filter_context: { host: 127.0.0.1:8081, inner: /mcp, outer: /mcp/files }
                        - name: a2a:unknown
                          match:
                            path_separated_prefix: /a2a
                            dynamic_metadata:
                              - filter: waybill
                                path: [ { key: a2a_method } ]
                                value:
                                  or_match: { value_matchers: [ { string_match: { exact: GetAgentCard } }, { string_match: { exact: none } } ] }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        - name: a2a:unknown
                          match: { path_separated_prefix: /a2a }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                          metadata: { filter_metadata: { waybill: { challenge: Bearer realm="https://agents.example" } } }
                          typed_per_filter_config:
                            waybill.auth:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.PerRouteConfig
                              requirement_name: any-name
                            waybill.access:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac: { rules_stat_prefix: waybill_access_, rules: { action: ALLOW, policies: {} } }
                        - name: mcp:unknown
                          match:
                            path_separated_prefix: /mcp
                            dynamic_metadata: [ { filter: waybill, path: [ { key: mcp_method } ], value: { string_match: { exact: none } } } ]
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        - name: mcp:unknown
                          match: { path_separated_prefix: /mcp }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                          metadata: { filter_metadata: { waybill: { challenge: Bearer realm="https://agents.example" } } }
                          typed_per_filter_config:
                            waybill.auth:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.PerRouteConfig
                              requirement_name: any-name
                            waybill.access:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac: { rules_stat_prefix: waybill_access_, rules: { action: ALLOW, policies: {} } }
                        - name: protected-resource.files
                          match: { path: /.well-known/oauth-protected-resource/mcp/files }
                          direct_response:
                            status: 200
                            body:
                              inline_string: '{"resource":"https://agents.example/mcp/files","authorization_servers":["http://127.0.0.1:8083"],"bearer_methods_supported":["header"]}'
                          request_headers_to_remove: [ authorization ]
                          response_headers_to_add:
                            - header: { key: content-type, value: application/json }
                              append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            - header: { key: access-control-allow-origin, value: "*" }
                              append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            - header: { key: access-control-allow-headers, value: "*" }
                              append_action: OVERWRITE_IF_EXISTS_OR_ADD
                          typed_per_filter_config:
                            waybill: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.gate: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.strip: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {} }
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
                          rule: "%CEL(!('rule' in metadata.filter_metadata['waybill']) && !metadata.filter_metadata['envoy.filters.http.rbac']['waybill_access_enforced_effective_policy_id'].startsWith('~') ? metadata.filter_metadata['envoy.filters.http.rbac']['waybill_access_enforced_effective_policy_id'] : metadata.filter_metadata['waybill']['rule'])%"
                  # Lets the gate count the tool calls that Envoy denies. No request waits for it.
                  - name: waybill.denials
                    filter:
                      extension_filter:
                        name: cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                          expression: has(metadata.filter_metadata.waybill.mcp_toolname) && (response.code_details.startsWith('jwt_authn_access_denied') || response.code_details.startsWith('rbac_access_denied') || response.code_details.startsWith('ext_authz_denied') || response.code_details.startsWith('local_rate_limited') || response.code_details.startsWith('request_rate_limited'))
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                      common_config:
                        log_name: waybill.denials
                        grpc_service: { envoy_grpc: { cluster_name: waybill.gate } }
                        custom_tags:
                          - tag: mcp_servername
                            metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [ { key: mcp_servername } ] } }
                          - tag: mcp_toolname
                            metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [ { key: mcp_toolname } ] } }
                local_reply_config:
                  mappers:
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (metadata.filter_metadata.waybill.a2a_binding in ['grpc'])
                      body_format_override:
                        content_type: text/plain
                        text_format_source:
                          inline_string: "unauthenticated: The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token."
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (metadata.filter_metadata.waybill.a2a_binding in ['grpc'])
                      body_format_override:
                        content_type: text/plain
                        text_format_source:
                          inline_string: "unauthenticated: The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token."
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'] && metadata.filter_metadata.waybill.a2a_version in ['0.3'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'] && metadata.filter_metadata.waybill.a2a_version in ['0.3'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"unauthenticated\",\"domain\":\"waybill\"}]}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"unauthenticated\",\"domain\":\"waybill\"}]}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (metadata.filter_metadata.waybill.a2a_version in ['0.3'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (metadata.filter_metadata.waybill.a2a_version in ['0.3'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"code\":-31401,\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (has(metadata.filter_metadata.waybill.a2a_version))
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"error\":{\"code\":401,\"status\":\"UNAUTHENTICATED\",\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"details\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"unauthenticated\",\"domain\":\"waybill\"}]}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (has(metadata.filter_metadata.waybill.a2a_version))
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"error\":{\"code\":401,\"status\":\"UNAUTHENTICATED\",\"message\":\"The gateway needs a valid token for the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"details\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"unauthenticated\",\"domain\":\"waybill\"}]}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && metadata.filter_metadata.waybill.a2a_binding in ['grpc']
                      body_format_override:
                        content_type: text/plain
                        text_format_source:
                          inline_string: "misrouted: Your call to the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config."
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'] && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-32603,\"message\":\"Your call to the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"data\":{\"reason\":\"misrouted\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-32603,\"message\":\"Your call to the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"data\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"misrouted\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"code\":-32603,\"message\":\"Your call to the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"data\":{\"reason\":\"misrouted\"}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && has(metadata.filter_metadata.waybill.a2a_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"error\":{\"code\":403,\"status\":\"PERMISSION_DENIED\",\"message\":\"Your call to the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"details\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"misrouted\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['grpc']
                      body_format_override:
                        content_type: text/plain
                        text_format_source:
                          inline_string: "access_denied: The gateway does not allow you to call the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)%. Trying again will not help: do without it, or ask the gateway's operator for access."
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'] && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31403,\"message\":\"The gateway does not allow you to call the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"data\":{\"reason\":\"access_denied\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31403,\"message\":\"The gateway does not allow you to call the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"data\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"access_denied\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"code\":-31403,\"message\":\"The gateway does not allow you to call the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"data\":{\"reason\":\"access_denied\"}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && has(metadata.filter_metadata.waybill.a2a_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"error\":{\"code\":403,\"status\":\"PERMISSION_DENIED\",\"message\":\"The gateway does not allow you to call the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"details\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"access_denied\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['grpc']
                      body_format_override:
                        content_type: text/plain
                        text_format_source:
                          inline_string: "rate_limited: Your call to the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds."
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc'] && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31429,\"message\":\"Your call to the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"data\":{\"reason\":\"rate_limited\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_binding in ['jsonrpc']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31429,\"message\":\"Your call to the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"data\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"rate_limited\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && metadata.filter_metadata.waybill.a2a_version in ['0.3']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"code\":-31429,\"message\":\"Your call to the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"data\":{\"reason\":\"rate_limited\"}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && has(metadata.filter_metadata.waybill.a2a_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"error\":{\"code\":429,\"status\":\"RESOURCE_EXHAUSTED\",\"message\":\"Your call to the method %CEL((metadata.filter_metadata.waybill.a2a_method) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_method)% of the agent %CEL((metadata.filter_metadata.waybill.a2a_agent) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.a2a_agent)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"details\":[{\"@type\":\"type.googleapis.com/google.rpc.ErrorInfo\",\"reason\":\"rate_limited\",\"domain\":\"waybill\"}]}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (!has(metadata.filter_metadata.waybill.rpc_id) && metadata.filter_metadata.waybill.mcp_version in ['2025-11-25', '2026-07-28'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (!has(metadata.filter_metadata.waybill.rpc_id) && metadata.filter_metadata.waybill.mcp_version in ['2025-11-25', '2026-07-28'])
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing") && (has(metadata.filter_metadata.waybill.mcp_version))
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && (has(metadata.filter_metadata.waybill.mcp_version))
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31401,\"message\":\"The gateway needs a valid token for the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% (%LOCAL_REPLY_BODY%). Get one for this address, and send it as a Bearer token.\",\"data\":{\"reason\":\"unauthenticated\"}}}"
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && !has(metadata.filter_metadata.waybill.rpc_id) && metadata.filter_metadata.waybill.mcp_version in ['2025-11-25', '2026-07-28']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-32603,\"message\":\"Your call to the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"data\":{\"reason\":\"misrouted\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith('rbac_access_denied_matched_policy[not-labelled-') && has(metadata.filter_metadata.waybill.mcp_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-32603,\"message\":\"Your call to the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% did not run, because the gateway's route for it leads elsewhere. Its operator must give Envoy and Waybill the same config.\",\"data\":{\"reason\":\"misrouted\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && !has(metadata.filter_metadata.waybill.rpc_id) && metadata.filter_metadata.waybill.mcp_version in ['2025-11-25', '2026-07-28']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-31403,\"message\":\"The gateway does not allow you to call the %CEL(has(metadata.filter_metadata.waybill.mcp_toolname) ? 'tool' : has(metadata.filter_metadata.waybill.mcp_promptname) ? 'prompt' : 'method')% %CEL((has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method) == 'other' ? '(unknown to the gateway)' : has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method)% of the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"data\":{\"reason\":\"access_denied\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 403 && !response.code_details.startsWith('jwt_authn') && !has(metadata.filter_metadata.waybill.reason) && has(metadata.filter_metadata.waybill.mcp_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31403,\"message\":\"The gateway does not allow you to call the %CEL(has(metadata.filter_metadata.waybill.mcp_toolname) ? 'tool' : has(metadata.filter_metadata.waybill.mcp_promptname) ? 'prompt' : 'method')% %CEL((has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method) == 'other' ? '(unknown to the gateway)' : has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method)% of the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)%. Trying again will not help: do without it, or ask the gateway's operator for access.\",\"data\":{\"reason\":\"access_denied\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && !has(metadata.filter_metadata.waybill.rpc_id) && metadata.filter_metadata.waybill.mcp_version in ['2025-11-25', '2026-07-28']
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-31429,\"message\":\"Your call to the %CEL(has(metadata.filter_metadata.waybill.mcp_toolname) ? 'tool' : has(metadata.filter_metadata.waybill.mcp_promptname) ? 'prompt' : 'method')% %CEL((has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method) == 'other' ? '(unknown to the gateway)' : has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method)% of the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"data\":{\"reason\":\"rate_limited\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code == 429 && !has(metadata.filter_metadata.waybill.reason) && has(metadata.filter_metadata.waybill.mcp_version)
                      body_format_override:
                        content_type: application/json
                        text_format_source:
                          inline_string: "{\"jsonrpc\":\"2.0\",\"id\":%CEL(has(metadata.filter_metadata.waybill.rpc_id) ? metadata.filter_metadata.waybill.rpc_id : 'null')%,\"error\":{\"code\":-31429,\"message\":\"Your call to the %CEL(has(metadata.filter_metadata.waybill.mcp_toolname) ? 'tool' : has(metadata.filter_metadata.waybill.mcp_promptname) ? 'prompt' : 'method')% %CEL((has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method) == 'other' ? '(unknown to the gateway)' : has(metadata.filter_metadata.waybill.mcp_toolname) ? metadata.filter_metadata.waybill.mcp_toolname : has(metadata.filter_metadata.waybill.mcp_promptname) ? metadata.filter_metadata.waybill.mcp_promptname : metadata.filter_metadata.waybill.mcp_method)% of the server %CEL((metadata.filter_metadata.waybill.mcp_servername) == 'other' ? '(unknown to the gateway)' : metadata.filter_metadata.waybill.mcp_servername)% did not run, because it is over a rate limit (%CEL('x-waybill-limit' in response.headers ? response.headers['x-waybill-limit'] : 'at the gateway')%). Try again in %CEL('x-waybill-limit' in response.headers ? response.headers['retry-after'] : 'a few')% seconds.\",\"data\":{\"reason\":\"rate_limited\"}}}"
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill) && response.code_details.contains("Jwt_is_missing")
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: "%METADATA(ROUTE:waybill:challenge)%" }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - filter:
                        extension_filter:
                          name: cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details.startsWith("jwt_authn") && has(metadata.filter_metadata.waybill)
                      status_code: 401
                      headers_to_add:
                        - header: { key: www-authenticate, value: '%METADATA(ROUTE:waybill:challenge)%, error="invalid_token"' }
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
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
    - name: mcp.files
      load_assignment:
        cluster_name: mcp.files
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8081 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { idle_timeout: 1s }
          explicit_http_config: { http_protocol_options: {} }
      upstream_connection_options: { tcp_keepalive: { keepalive_time: 60 } }
    - name: waybill.jwks
      load_assignment:
        cluster_name: waybill.jwks
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8083 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { idle_timeout: 1s }
          explicit_http_config: { http_protocol_options: {} }
      upstream_connection_options: { tcp_keepalive: { keepalive_time: 60 } }
