# The label stage alone, with each way to publish a name.
keepHeaders: [x-a2a-extensions]
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a", host: weather.agents.example, grpcUrl: "http://weather:50051" }
mcp:
  servers:
    deploys: { url: "http://deploys:8080/mcp", tools: { get_deploy: read, restart_deploy: write } }
    hosted: { url: "https://mcp.vendor.example/v1", path: /vendor }
