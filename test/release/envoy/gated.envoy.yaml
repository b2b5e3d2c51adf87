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
                          # The backend is the token's audience, so it may check the token again. Approvals always do, and need this.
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
                        # The built-in server of approvals, if you use them. MCP clients ask for its address as the audience.
                        # The second audience is approvals.audience.
                        - match: { prefix: /, headers: [ { name: x-mcp-servername, string_match: { exact: approvals } } ] }
                          requires:
                            provider_and_audiences:
                              provider_name: issuer
                              audiences: [ https://agents.example/mcp/approvals, https://agents.example/approvals ]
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

                          # By access: `user` may connect, call EVERY tool that is marked `read`, and read prompts, resources and tasks.
                          # For a caller that should have only some tools, copy `connect` and `operate` instead.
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

                          # What an MCP client needs before it can call a tool. It allows no tool, prompt or resource.
                          # It names no server, since jwt.yaml ties each token to one.
                          connect:
                            principals:
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: roles } ]
                                    value: { list_match: { one_of: { string_match: { exact: operator } } } }
                              - sourced_metadata:
                                  metadata_matcher:
                                    filter: envoy.filters.http.jwt_authn
                                    path: [ { key: caller }, { key: tools } ]
                                    value: { list_match: { one_of: { present_match: true } } }
                            permissions:
                              - header:
                                  name: x-mcp-method
                                  string_match: { safe_regex: { regex: initialize|server/discover|ping|logging/setLevel|response|stream|terminate } }
                              - header:
                                  name: x-mcp-method
                                  string_match: { safe_regex: { regex: tools/list|prompts/list|resources/list|resources/templates/list } }
                              - { header: { name: x-mcp-method, string_match: { prefix: notifications/ } } }

                          # One rule for every tool: the token's `tools` claim lists what it may call. Its audience ties it to one server.
                          tools-in-token:
                            principals: [ { any: true } ]
                            permissions: [ { header: { name: x-mcp-toolname, present_match: true } } ]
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

                  # A backend may run a tool, prompt or method that Waybill's config does not list. Such a call is labelled `other`,
                  # and this denies it, even if a mistake in a policy above allows it.
                  - name: rbac.unlisted
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules_stat_prefix: unlisted_
                      rules:
                        action: DENY
                        policies:
                          unlisted:
                            principals: [ { any: true } ]
                            permissions:
                              - { header: { name: x-mcp-toolname, string_match: { exact: other } } }
                              - { header: { name: x-mcp-promptname, string_match: { exact: other } } }
                              - { header: { name: x-mcp-method, string_match: { exact: other } } }
                              - { header: { name: x-a2a-method, string_match: { exact: other } } }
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
                        - name: approvals
                          match: { path_separated_prefix: /approvals }
                          route:
                            cluster: waybill.approvals
                            retry_policy:
                              retry_on: connect-failure
                              num_retries: 2
                              retry_host_predicate:
                                - name: envoy.retry_host_predicates.previous_hosts
                                  typed_config: { "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                              host_selection_retry_max_attempts: 5
                          typed_per_filter_config:
                            waybill: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.gate: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.strip: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {} }
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    dot-segment:
                                      permissions: [ { url_path: { path: { safe_regex: { regex: "(?i).*([.]|%2e){2}.*" } } } } ]
                                      principals: [ { any: true } ]
                        - name: mcp.control-plane
                          match: { path_separated_prefix: /mcp/control-plane }
                          route:
                            cluster: mcp.control-plane
                            prefix_rewrite: /mcp
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                          typed_per_filter_config:
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    not-labelled-mcp.control-plane:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - not_id:
                                            sourced_metadata:
                                              metadata_matcher:
                                                filter: waybill
                                                path: [ { key: mcp_servername } ]
                                                value: { string_match: { exact: control-plane } }
                            waybill.address:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
                              name: outward
                              filter_context: { host: 127.0.0.1:8081, inner: /mcp, outer: /mcp/control-plane }
                        - name: mcp.approvals
                          match: { path_separated_prefix: /mcp/approvals }
                          route:
                            cluster: waybill.approvals
                            prefix_rewrite: /mcp
                            retry_policy:
                              retry_on: connect-failure
                              num_retries: 2
                              retry_host_predicate:
                                - name: envoy.retry_host_predicates.previous_hosts
                                  typed_config: { "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate }
                              host_selection_retry_max_attempts: 5
                          typed_per_filter_config:
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    not-labelled-mcp.approvals:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - not_id:
                                            sourced_metadata:
                                              metadata_matcher: { filter: waybill, path: [ { key: mcp_servername } ], value: { string_match: { exact: approvals } } }
                        - name: a2a.weather
                          match: { path_separated_prefix: /a2a/weather }
                          route:
                            cluster: a2a.weather
                            prefix_rewrite: /a2a
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                          typed_per_filter_config:
                            waybill.name:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                              rbac:
                                rules_stat_prefix: waybill_name_
                                rules:
                                  action: DENY
                                  policies:
                                    not-labelled-a2a.weather:
                                      permissions: [ { any: true } ]
                                      principals:
                                        - not_id:
                                            sourced_metadata:
                                              metadata_matcher: { filter: waybill, path: [ { key: a2a_agent } ], value: { string_match: { exact: weather } } }
                            waybill.address:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
                              name: outward
                              filter_context: { host: 127.0.0.1:8081, inner: /a2a, outer: /a2a/weather }
                        - name: a2a:unknown
                          match: { path_separated_prefix: /a2a }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        - name: mcp:unknown
                          match: { path_separated_prefix: /mcp }
                          direct_response: { status: 404, body: { inline_string: "No agent or server is published at this path.\n" } }
                        - name: oauth-document.control-plane
                          match:
                            path: /.well-known/oauth-protected-resource/mcp/control-plane
                            headers:
                              - name: :method
                                string_match: { exact: GET }
                              - name: :path
                                string_match: { exact: /.well-known/oauth-protected-resource/mcp/control-plane }
                          route:
                            cluster: mcp.control-plane
                            host_rewrite_literal: 127.0.0.1:8081
                            append_x_forwarded_host: true
                            timeout: 0s
                            idle_timeout: 3600s
                          request_headers_to_add: [ { header: { key: accept, value: application/json }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                          request_headers_to_remove:
                            - authorization
                            - cookie
                            - mcp-session-id
                            - last-event-id
                            - x-http-method-override
                            - x_http_method_override
                            - x-http-method
                            - x_http_method
                            - x-method-override
                            - x_method_override
                          typed_per_filter_config:
                            waybill: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.gate: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                            waybill.strip: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {} }
                            waybill.address:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
                              name: no-body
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
                        and_filter:
                          filters:
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: xds.route_name == 'approvals' && response.code >= 500 && request.headers.accept.contains('text/html')
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: request.method == 'POST'
                            - { response_flag_filter: { flags: [ UF, UH ] } }
                      headers_to_add: [ { header: { key: cache-control, value: no-store }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                      body_format_override:
                        content_type: text/html; charset=utf-8
                        text_format_source:
                          inline_string: <!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark"><title>Nothing was decided</title><style>body{max-width:40rem;margin:0 auto;padding:1rem;font:1rem/1.45 system-ui,sans-serif}h1{font-size:1.6rem}a{display:block;padding:.7rem;border:2px solid;border-radius:.35rem;font-weight:700;text-align:center}</style><main><h1>Nothing was decided</h1><p>Waybill is down, and your decision did not reach it. Make it again when Waybill is back.</p><a href=".">See where this approval stands</a></main>
                    - filter:
                        and_filter:
                          filters:
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: xds.route_name == 'approvals' && response.code >= 500 && request.headers.accept.contains('text/html')
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: request.method == 'POST'
                      headers_to_add: [ { header: { key: cache-control, value: no-store }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                      body_format_override:
                        content_type: text/html; charset=utf-8
                        text_format_source:
                          inline_string: <!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark"><title>Your decision may not have been recorded</title><style>body{max-width:40rem;margin:0 auto;padding:1rem;font:1rem/1.45 system-ui,sans-serif}h1{font-size:1.6rem}a{display:block;padding:.7rem;border:2px solid;border-radius:.35rem;font-weight:700;text-align:center}</style><main><h1>Your decision may not have been recorded</h1><p>Waybill went down before it answered. When it is back, check whether your decision is there.</p><a href=".">See where this approval stands</a></main>
                    - filter:
                        and_filter:
                          filters:
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: xds.route_name == 'approvals' && response.code >= 500 && request.headers.accept.contains('text/html')
                            - extension_filter:
                                name: cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: "true"
                      headers_to_add: [ { header: { key: cache-control, value: no-store }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
                      body_format_override:
                        content_type: text/html; charset=utf-8
                        text_format_source:
                          inline_string: <!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark"><title>Waybill is down</title><style>body{max-width:40rem;margin:0 auto;padding:1rem;font:1rem/1.45 system-ui,sans-serif}h1{font-size:1.6rem}a{display:block;padding:.7rem;border:2px solid;border-radius:.35rem;font-weight:700;text-align:center}</style><main><h1>Waybill is down</h1><p>Nothing was decided by opening this page, and earlier decisions are kept.</p><a href="">Try again</a></main>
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
                always_set_request_id_in_response: true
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
      circuit_breakers:
        thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000, max_retries: 100000 } ]
    - name: mcp.control-plane
      load_assignment:
        cluster_name: mcp.control-plane
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8081 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { idle_timeout: 1s }
          explicit_http_config: { http_protocol_options: {} }
      upstream_connection_options: { tcp_keepalive: { keepalive_time: 60 } }
    - name: a2a.weather
      load_assignment:
        cluster_name: a2a.weather
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8081 } } } } ] }
      circuit_breakers: { thresholds: [ { max_connections: 100000, max_pending_requests: 100000, max_requests: 100000 } ] }
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          common_http_protocol_options: { idle_timeout: 1s }
          explicit_http_config: { http_protocol_options: {} }
      upstream_connection_options: { tcp_keepalive: { keepalive_time: 60 } }
    - name: issuer
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: issuer
        endpoints:
          - { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8083 } } } } ] }
