store: waybill.db
gate: { listen: "127.0.0.1:9004" }
approvals:
  listen: 127.0.0.1:9005
  issuer: http://127.0.0.1:8083
  jwks: http://127.0.0.1:8083/jwks
  audience: https://agents.example/approvals
a2a:
  agents:
    weather: { url: "http://127.0.0.1:8081/a2a" }
mcp:
  servers:
    control-plane:
      url: http://127.0.0.1:8081/mcp
      tools:
        get_deploy: read
        restart_deploy: { approval: { role: deploy-approver } }
