# The incident's config. The demo replaces the example hosts with its own loopback ports.
a2a:
  agents:
    ops: { url: "http://ops:8080/a2a" }
mcp:
  servers:
    control-plane:
      url: http://control-plane:8080/mcp
      tools:
        get_deploy: { access: read, audit: [deployId, revision, status] }
        read_deploy_logs: { access: read, audit: [deployId, tailLines, evidenceRef] }
        get_metrics: { access: read, audit: [deployId, evidenceRef] }
        get_evidence: { access: read, audit: [ref] }
        plan_recovery: { access: read, audit: [deployId, to] }
        inspect_node_pool: { approval: { role: infra-approver, ttl: 5m }, audit: [evidenceRef] }
        rollback_deploy: { approval: { role: deploy-approver, ttl: 10m }, audit: [from, to, status] }
discovery:
  listen: 127.0.0.1:0
  publicUrl: https://agents.example
gate:
  listen: 127.0.0.1:0
  tenantClaim: tenant
approvals:
  listen: 127.0.0.1:0
  publicUrl: https://approvals.example
  issuer: https://id.example
  jwks: https://id.example/jwks
  audience: https://agents.example/approvals
  signingKey: { env: PERMIT_KEY }
store: ./incident.db
