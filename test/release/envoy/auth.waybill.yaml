publicUrl: https://agents.example
auth: { issuer: "http://127.0.0.1:8083", jwks: "http://127.0.0.1:8083/jwks" }
mcp:
  servers:
    control-plane: { url: "http://127.0.0.1:8081/mcp", tools: { get_deploy: read } }
