# Joins the policies of rbac.yaml: the role `user` may ask for approvals. No tool of that server can give one.
http_filters:
  - name: rbac
    typed_config:
      rules:
        policies:
          ask-for-approval:
            principals:
              - sourced_metadata:
                  metadata_matcher:
                    filter: envoy.filters.http.jwt_authn
                    path: [{ key: caller }, { key: roles }]
                    value: { list_match: { one_of: { string_match: { exact: user } } } }
            permissions:
              - and_rules:
                  rules:
                    - header: { name: x-mcp-servername, string_match: { exact: approvals } }
                    - or_rules:
                        rules:
                          - header: { name: x-mcp-access, string_match: { exact: read } }
                          - header: { name: x-mcp-toolname, string_match: { exact: request_approval } }
