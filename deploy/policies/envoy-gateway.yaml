# For the Gateway `agents`. One policy for each route gives each agent or server its own audience.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: SecurityPolicy
metadata: { name: weather }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: HTTPRoute, name: agents-a2a-weather }]
  jwt:
    # So that the card needs no token. A request with none meets no other rule.
    optional: true
    providers:
      # The gate and the access log read the provider named caller.
      - {
          name: caller,
          issuer: "https://id.example",
          audiences: [weather],
          remoteJWKS: { uri: "https://id.example/jwks" },
        }
  authorization:
    defaultAction: Deny
    rules:
      - name: public
        action: Allow
        principal: { headers: [{ name: x-a2a-method, values: [GetAgentCard, none] }] }
      - name: send-and-read
        action: Allow
        principal:
          jwt: { provider: caller, claims: [{ name: iss, values: ["https://id.example"] }] }
          headers: [{ name: x-a2a-method, values: [SendMessage, SendStreamingMessage, GetTask] }]
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: SecurityPolicy
metadata: { name: control-plane }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: HTTPRoute, name: agents-mcp-control-plane }]
  jwt:
    # So that OPTIONS needs no token. Every other rule asks for a claim.
    optional: true
    providers:
      - name: caller
        issuer: "https://id.example"
        audiences: [control-plane]
        remoteJWKS: { uri: "https://id.example/jwks" }
  authorization:
    defaultAction: Deny
    rules:
      - name: options
        action: Allow
        principal: { headers: [{ name: x-mcp-method, values: [none] }] }
      - name: read
        action: Allow
        principal:
          jwt: { provider: caller, claims: [{ name: iss, values: ["https://id.example"] }] }
          headers: [{ name: x-mcp-access, values: [read] }]
      - name: restart
        action: Allow
        principal:
          jwt: { provider: caller, claims: [{ name: roles, valueType: StringArray, values: [operator] }] }
          headers: [{ name: x-mcp-toolname, values: [restart_deploy] }]
---
# On the Gateway, where Waybill's policy for its routes merges with it. Of two on one route, only the older counts.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata: { name: limits }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: Gateway, name: agents }]
  rateLimit:
    local:
      rules:
        - clientSelectors: [{ headers: [{ name: x-mcp-toolname, value: restart_deploy }] }]
          limit: { requests: 2, unit: Minute }
