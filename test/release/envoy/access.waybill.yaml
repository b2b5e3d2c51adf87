publicUrl: https://agents.example
auth: { issuer: "http://127.0.0.1:8083", jwks: "http://127.0.0.1:8083/jwks" }
gate: { listen: "127.0.0.1:9004" }
store: waybill.db
access:
  bob: { who: { sub: bob }, mcp: { files: write } }
mcp:
  servers:
    files: { url: "http://127.0.0.1:8081/mcp", tools: { write: write } }
