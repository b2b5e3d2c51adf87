# With jwt.yaml: who may do what, from the token's claims. What no policy allows is denied. The `access` key of
# Waybill's config does the same job in fewer lines. After each change here, run `waybill doctor --config`.
http_filters:
  - name: rbac
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
      rules:
        action: ALLOW
        policies:
          # Public cards, OPTIONS, and routes that are neither MCP nor A2A.
          public:
            principals: [{ any: true }]
            permissions:
              - header: { name: x-a2a-method, string_match: { safe_regex: { regex: GetAgentCard|none } } }
              - header: { name: x-mcp-method, string_match: { exact: none } }
              - not_rule:
                  or_rules:
                    rules:
                      - header: { name: x-a2a-agent, present_match: true }
                      - header: { name: x-mcp-servername, present_match: true }

          # By agent and by method: the role `user` may ask the weather agent, and read from it.
          ask-weather:
            principals: &users
              - sourced_metadata:
                  metadata_matcher:
                    filter: envoy.filters.http.jwt_authn
                    path: [{ key: caller }, { key: roles }]
                    value: { list_match: { one_of: { string_match: { exact: user } } } }
            permissions:
              - and_rules:
                  rules:
                    - header: { name: x-a2a-agent, string_match: { exact: weather } }
                    - or_rules:
                        rules:
                          - header:
                              {
                                name: x-a2a-method,
                                string_match: { safe_regex: { regex: SendMessage|SendStreamingMessage } },
                              }
                          - header: { name: x-a2a-access, string_match: { exact: read } }

          # By access: `user` may connect, call EVERY tool that is marked `read`, and read prompts, resources and tasks.
          # For a caller that should have only some tools, copy `connect` and `operate` instead.
          read-control-plane:
            principals: *users
            permissions:
              - and_rules:
                  rules:
                    - header: { name: x-mcp-servername, string_match: { exact: control-plane } }
                    - header: { name: x-mcp-access, string_match: { exact: read } }

          # With approvals: `user` may ask for one. No tool of that server can give one.
          ask-for-approval:
            principals: *users
            permissions:
              - and_rules:
                  rules:
                    - header: { name: x-mcp-servername, string_match: { exact: approvals } }
                    - or_rules:
                        rules:
                          - header: { name: x-mcp-access, string_match: { exact: read } }
                          - header: { name: x-mcp-toolname, string_match: { exact: request_approval } }

          # By method and by tool. CancelTask is also tasks/cancel, REST's :cancel and the gRPC call.
          operate:
            principals:
              - &operators
                sourced_metadata:
                  metadata_matcher:
                    filter: envoy.filters.http.jwt_authn
                    path: [{ key: caller }, { key: roles }]
                    value: { list_match: { one_of: { string_match: { exact: operator } } } }
            permissions:
              - and_rules:
                  rules:
                    - header: { name: x-a2a-agent, string_match: { exact: weather } }
                    - header: { name: x-a2a-method, string_match: { exact: CancelTask } }
              - and_rules:
                  rules:
                    - header: { name: x-mcp-servername, string_match: { exact: control-plane } }
                    - header: { name: x-mcp-toolname, string_match: { exact: restart_deploy } }

          # What an MCP client needs before it can call a tool. It allows no tool, prompt or resource.
          # It names no server, since jwt.yaml ties each token to one.
          connect:
            principals:
              - *operators
              - sourced_metadata:
                  metadata_matcher:
                    filter: envoy.filters.http.jwt_authn
                    path: [{ key: caller }, { key: tools }]
                    value: { list_match: { one_of: { present_match: true } } }
            permissions:
              - header:
                  name: x-mcp-method
                  string_match:
                    safe_regex: { regex: initialize|server/discover|ping|logging/setLevel|response|stream|terminate }
              - header:
                  name: x-mcp-method
                  string_match:
                    safe_regex: { regex: tools/list|prompts/list|resources/list|resources/templates/list }
              - header: { name: x-mcp-method, string_match: { prefix: notifications/ } }

          # One rule for every tool: the token's `tools` claim lists what it may call. Its audience ties it to one server.
          tools-in-token:
            principals: [{ any: true }]
            permissions:
              - header: { name: x-mcp-toolname, present_match: true }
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
                              operand:
                                { select_expr: { field: filter_metadata, operand: { ident_expr: { name: metadata } } } }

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
            principals: [{ any: true }]
            permissions:
              - header: { name: x-mcp-toolname, string_match: { exact: other } }
              - header: { name: x-mcp-promptname, string_match: { exact: other } }
              - header: { name: x-mcp-method, string_match: { exact: other } }
              - header: { name: x-a2a-method, string_match: { exact: other } }
