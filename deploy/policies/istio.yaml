# For the Gateway `agents`. Once an ALLOW policy exists, Istio denies whatever no rule allows, on every route.
apiVersion: security.istio.io/v1
kind: RequestAuthentication
metadata: { name: agents }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: Gateway, name: agents }]
  jwtRules:
    - { issuer: "https://id.example", jwksUri: "https://id.example/jwks", audiences: [weather, control-plane] }
    # Approvals verify the token again, and Istio removes it unless told otherwise.
    - issuer: "https://id.example"
      jwksUri: "https://id.example/jwks"
      audiences: [waybill-approvals]
      forwardOriginalToken: true
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: { name: agents }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: Gateway, name: agents }]
  action: ALLOW
  rules:
    # Public cards and CORS preflights need no token.
    - when: [{ key: "request.headers[x-a2a-method]", values: [GetAgentCard, none] }]
    - when: [{ key: "request.headers[x-mcp-method]", values: [none] }]
    # Nor do the catalog and the keys that sign cards.
    - to: [{ operation: { paths: [/.well-known/api-catalog, /.well-known/agent-card-keys.json] } }]
    # Approvals check their own tokens and roles.
    - to: [{ operation: { paths: [/approvals, /approvals/*] } }]
    - when: [{ key: "request.headers[x-mcp-servername]", values: [approvals] }]
    # A token for weather may send and read, in any binding and version, but not cancel.
    - when:
        - { key: request.auth.audiences, values: [weather] }
        - { key: "request.headers[x-a2a-agent]", values: [weather] }
        - { key: "request.headers[x-a2a-method]", values: [SendMessage, SendStreamingMessage, GetTask] }
    # A token for control-plane may read.
    - when:
        - { key: request.auth.audiences, values: [control-plane] }
        - { key: "request.headers[x-mcp-servername]", values: [control-plane] }
        - { key: "request.headers[x-mcp-access]", values: [read] }
    # An operator may also restart.
    - when:
        - { key: request.auth.audiences, values: [control-plane] }
        - { key: "request.auth.claims[roles]", values: [operator] }
        - { key: "request.headers[x-mcp-servername]", values: [control-plane] }
        - { key: "request.headers[x-mcp-toolname]", values: [restart_deploy] }
