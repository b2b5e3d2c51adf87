# yaml-language-server: $schema=../../waybill.schema.json
# For compose.yaml. host.docker.internal is the machine that runs Docker.
store: /home/node/waybill.db # on a volume, and used once auth or gate turns the gate on
a2a:
  agents:
    weather: { url: "http://host.docker.internal:8081/a2a" }
mcp:
  servers:
    control-plane: { url: "http://host.docker.internal:8082/mcp" }
