# Rules that are only observed, with no gate, shared counts, and in-band errors by default.
publicUrl: https://agents.example
auth: { issuer: "https://id.example", jwks: "https://id.example/jwks", mode: observe }
gate: false
errors: in-band
rateLimitService: ratelimit:8081
access:
  staff: { who: { groups: staff }, mcp: { deploys: write } }
limits:
  - { per: caller, rate: 10/s }
a2a: { enabled: false }
mcp:
  servers:
    deploys: { url: "http://deploys:8080/mcp", errors: http, tools: { get_deploy: read } }
