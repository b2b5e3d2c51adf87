# The incident's config. The demo replaces the example hosts with its own loopback ports.
publicUrl: https://agents.example
auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" }
a2a:
  agents:
    # Both backends get the caller's token, because they check for themselves who is calling.
    ops: { url: "http://ops:8080/a2a", forwardToken: true }
mcp:
  servers:
    control-plane:
      url: http://control-plane:8080/mcp
      forwardToken: true
      tools:
        get_deploy: { access: read, audit: [deployId, revision, status] }
        read_deploy_logs: { access: read, audit: [deployId, tailLines, evidenceRef] }
        get_metrics: { access: read, audit: [deployId, evidenceRef] }
        get_evidence: { access: read, audit: [ref] }
        plan_recovery: { access: read, audit: [deployId, to] }
        inspect_node_pool: { approval: { role: infra-approver, ttl: 5m }, audit: [evidenceRef] }
        rollback_deploy: { approval: { role: deploy-approver, ttl: 10m }, audit: [from, to, status] }
access:
  agents:
    who: { roles: user }
    a2a: { ops: [SendMessage, GetTask] }
    mcp: { control-plane: read, approvals: write }
  # These two get a call past Envoy. It still needs an approval.
  inspectors:
    who: { roles: inspector }
    mcp: { control-plane: [inspect_node_pool] }
  deployers:
    who: { roles: deployer }
    mcp: { control-plane: [rollback_deploy] }
discovery:
  listen: 127.0.0.1:0
gate:
  listen: 127.0.0.1:0
  tenantClaim: tenant
approvals:
  listen: 127.0.0.1:0
  publicUrl: https://approvals.example
  askOnCall: true
  signIn: { clientId: approver-page, clientSecret: { env: PAGE_SECRET } }
  signingKey: { env: PERMIT_KEY }
store: ./incident.db
