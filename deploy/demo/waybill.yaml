# yaml-language-server: $schema=../../waybill.schema.json
# The demo's whole config. The demo replaces the example hosts with its own loopback ports.
publicUrl: https://agents.example
auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" }
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a" }
mcp:
  servers:
    control-plane:
      url: http://control-plane:8080/mcp
      tools: { get_deploy: read, restart_deploy: write }
      prompts: [diagnose]
access:
  users:
    who: { roles: user }
    a2a: { weather: [SendMessage, GetTask] }
    mcp: { control-plane: read }
  operators:
    who: { roles: operator }
    mcp:
      control-plane: [{ restart_deploy: { deployId: { in: [dep_847] } } }]
limits:
  - { mcp: control-plane, tool: restart_deploy, per: caller, rate: 3/h }
gate: { listen: "127.0.0.1:0", audit: true }
