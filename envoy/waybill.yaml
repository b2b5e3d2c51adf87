# yaml-language-server: $schema=../waybill.schema.json
# The Waybill config that goes with envoy.yaml.
a2a:
  agents:
    weather: { url: "http://127.0.0.1:8081/a2a" } # published at /a2a/weather
mcp:
  servers:
    control-plane: # published at /mcp/control-plane
      url: http://127.0.0.1:8082/mcp
      tools:
        get_deploy: read
        restart_deploy: write
      prompts: [diagnose]
