mcp:
  servers:
    ledger:
      url: http://ledger.payments.svc:8080/mcp
      tools: { refund: write }
      access:
        support: { who: { roles: support }, access: write }
      limits:
        - { tool: refund, per: caller, rate: 10/h }
