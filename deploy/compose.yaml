# Envoy on 127.0.0.1:10000, with Waybill behind it: docker compose -f deploy/compose.yaml up --build
name: waybill

x-waybill: &waybill
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment: { WAYBILL_CONFIG: /etc/waybill/waybill.yaml, WAYBILL_LISTEN: "127.0.0.1:9002" }
  read_only: true
  cap_drop: [ALL]

services:
  waybill:
    <<: *waybill
    # The folder, because a mounted file keeps its old content when an editor replaces it.
    volumes: ["./config:/etc/waybill:ro", "store:/home/node"]
    tmpfs: [/tmp]
    ports: ["127.0.0.1:10000:10000", "127.0.0.1:9090:9090"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    mem_limit: 768m
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9090/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 5s

  # Writes Envoy's config from Waybill's, and ends.
  envoy-config:
    <<: *waybill
    volumes: ["./config:/etc/waybill:ro", "bootstrap:/tmp"]
    entrypoint: [sh, -c]
    command: ["node dist/cli/main.js envoy-config --listener 0.0.0.0:10000 > /tmp/envoy.yaml"]

  envoy:
    image: envoyproxy/envoy:v1.40.2
    command: [--config-path, /bootstrap/envoy.yaml]
    volumes: ["bootstrap:/bootstrap:ro"]
    # The gate believes whoever connects, so it listens only on loopback, which Envoy shares.
    network_mode: service:waybill
    depends_on:
      envoy-config: { condition: service_completed_successfully }
      waybill: { condition: service_healthy, restart: true }

volumes:
  bootstrap:
  store:
