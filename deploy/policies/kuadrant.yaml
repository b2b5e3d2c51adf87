# For the Gateway `agents`, on Istio or Envoy Gateway. A role names an agent and what may be done there: weather:write.
apiVersion: kuadrant.io/v1
kind: AuthPolicy
metadata: { name: weather }
spec:
  targetRef: { group: gateway.networking.k8s.io, kind: HTTPRoute, name: agents-a2a-weather }
  # By label, not by verb: a GET can read a task. With no label, the policy applies.
  when:
    - predicate: "!('x-a2a-method' in request.headers) || !(request.headers['x-a2a-method'] in ['GetAgentCard', 'none'])"
  rules:
    authentication:
      caller: { jwt: { issuerUrl: "https://id.example" } }
    authorization:
      roles:
        patternMatching:
          patterns:
            - predicate: "type(auth.identity.aud) == list ? 'weather' in auth.identity.aud : auth.identity.aud == 'weather'"
            - predicate: "request.headers['x-a2a-method'] != 'other'"
            - predicate: "(request.headers['x-a2a-agent'] + ':' + request.headers['x-a2a-access']) in auth.identity.roles"
---
apiVersion: kuadrant.io/v1
kind: RateLimitPolicy
metadata: { name: control-plane }
spec:
  targetRef: { group: gateway.networking.k8s.io, kind: HTTPRoute, name: agents-mcp-control-plane }
  limits:
    each-tool:
      when: [{ predicate: "request.headers['x-mcp-method'] == 'tools/call'" }]
      counters: [{ expression: "request.headers['x-mcp-toolname']" }]
      rates: [{ limit: 60, window: 1m }]
