# The config of Envoy's rate-limit service that goes with recipes/global-rate-limit.yaml.
domain: agents
descriptors:
  - key: agent
    value: weather
    rate_limit: { unit: minute, requests_per_unit: 600 }
  - key: server
    value: control-plane
    descriptors:
      - key: tool
        value: restart_deploy
        rate_limit: { unit: hour, requests_per_unit: 2 }
  # With no values, each caller has a count of its own at each agent or server.
  - key: caller
    descriptors:
      - key: agent
        rate_limit: { unit: minute, requests_per_unit: 120 }
      - key: server
        rate_limit: { unit: minute, requests_per_unit: 120 }
