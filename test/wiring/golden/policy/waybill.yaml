# Every feature that adds a filter, a route or a reply.
publicUrl: https://agents.example
auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" }
store: { env: STORE_URL }
gate: { listen: "0.0.0.0:9004", meshTls: true }
discovery: { listen: "0.0.0.0:9003" }
approvals: { listen: "0.0.0.0:9005" }
include: [teams/*.yaml]
access:
  staff: { who: { groups: staff }, mcp: { deploys: read }, a2a: { weather: write } }
  bot: { who: { sub: bot }, mcp: { deploys: [{ restart_deploy: { id: { in: [d1] } } }] } }
limits:
  - { per: caller, rate: 600/min }
  - { mcp: deploys, tool: restart_deploy, rate: 30/h }
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a", forwardToken: true, errors: in-band }
mcp:
  servers:
    deploys:
      url: http://deploys:8080/mcp
      credential: { header: x-api-key, env: DEPLOYS_KEY }
      tools: { get_deploy: read, restart_deploy: { approval: { role: on-call } } }
    tickets:
      url: http://tickets:8080/mcp
      credential:
        exchange:
          { tokenUrl: "https://id.example/token", clientId: gateway, clientSecret: { env: SECRET }, audience: tickets }
