a2a:
  agents:
    weather: { url: "http://127.0.0.1:8081/a2a", host: weather.example, grpcUrl: "http://127.0.0.1:8082" }
mcp:
  servers:
    control-plane:
      url: http://127.0.0.1:8081/mcp
      tools: { get_deploy: read, restart_deploy: write }
