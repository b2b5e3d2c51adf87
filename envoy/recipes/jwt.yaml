# Demands a token that was minted for the very agent or server that is called.
# Change: id.example (your issuer), agents.example (your gateway), and one rule for each name.
http_filters:
  - name: jwt_authn
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
      providers:
        issuer:
          issuer: https://id.example
          remote_jwks:
            http_uri: { uri: "https://id.example/jwks", cluster: issuer, timeout: 5s }
          # Only here. By default Envoy also takes a token from the query.
          from_headers: [{ name: Authorization, value_prefix: "Bearer " }]
          require_expiration: true
          # The backend is the token's audience, so it may check the token again. Approvals always do, and need this.
          forward: true
          # Rules, rate limits, the log and the gate read the claims under this name.
          payload_in_metadata: caller
      # The first rule that matches decides. A request with no label is not MCP or A2A, and matches none.
      rules:
        # Public cards and OPTIONS need no token.
        - match:
            { prefix: /, headers: [{ name: x-a2a-method, string_match: { safe_regex: { regex: GetAgentCard|none } } }] }
        - match: { prefix: /, headers: [{ name: x-mcp-method, string_match: { exact: none } }] }
        - match: { prefix: /, headers: [{ name: x-a2a-agent, string_match: { exact: weather } }] }
          requires:
            provider_and_audiences: { provider_name: issuer, audiences: ["https://agents.example/a2a/weather"] }
        - match: { prefix: /, headers: [{ name: x-mcp-servername, string_match: { exact: control-plane } }] }
          requires:
            provider_and_audiences: { provider_name: issuer, audiences: ["https://agents.example/mcp/control-plane"] }
        # The built-in server of approvals, if you use them. MCP clients ask for its address as the audience.
        # The second audience is approvals.audience.
        - match: { prefix: /, headers: [{ name: x-mcp-servername, string_match: { exact: approvals } }] }
          requires:
            provider_and_audiences:
              provider_name: issuer
              audiences: ["https://agents.example/mcp/approvals", "https://agents.example/approvals"]
        # No token is good for a name that has no rule above.
        - match: { prefix: /, headers: [{ name: x-a2a-agent, present_match: true }] }
          requires: &nobody
            provider_and_audiences: { provider_name: issuer, audiences: ["urn:waybill:nobody"] }
        - match: { prefix: /, headers: [{ name: x-mcp-servername, present_match: true }] }
          requires: *nobody
clusters:
  - name: issuer
    type: LOGICAL_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: issuer
      endpoints:
        [{ lb_endpoints: [{ endpoint: { address: { socket_address: { address: id.example, port_value: 443 } } } }] }]
    # Remove this if the issuer speaks plain HTTP.
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        sni: id.example
        auto_sni_san_validation: true
        common_tls_context: { validation_context: { trusted_ca: { filename: /etc/ssl/certs/ca-certificates.crt } } }
