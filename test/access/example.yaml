publicUrl: https://agents.example
auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" }
mcp:
  servers:
    files:
      url: http://files:8080/mcp
      tools: { read_file: read, write_file: write }
      prompts: [summarize]
      credential: { header: x-api-key, file: /run/secrets/files }
    tickets: { url: "http://tickets:8080/mcp", tools: { search: read, add_comment: write, purge: write } }
a2a:
  agents:
    weather: { url: "http://weather:8080/a2a" }
access:
  support:
    who: { roles: support }
    mcp: { files: read, tickets: { access: read, tools: [add_comment] } }
    a2a: { weather: [SendMessage, GetTask] }
  ci:
    who: { sub: ci-bot }
    mcp:
      files: [read_file, { write_file: { path: { under: /workspace/tmp } } }]
limits:
  - { per: caller, rate: 600/min }
  - { mcp: files, tool: write_file, per: caller, rate: 3/h }
gate: {}
