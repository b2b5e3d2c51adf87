# yaml-language-server: $schema=../../waybill.schema.json
# For compose.yaml. host.docker.internal is the machine that runs Docker.
a2a:
  agents:
    weather: { url: "http://host.docker.internal:8081/a2a" }
mcp:
  servers:
    control-plane: { url: "http://host.docker.internal:8082/mcp" }
