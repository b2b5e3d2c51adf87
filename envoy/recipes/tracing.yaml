# Sends a span for each request to an OpenTelemetry collector, with the labels as attributes.
http_connection_manager:
  tracing:
    random_sampling: { value: 100 }
    provider:
      name: envoy.tracers.opentelemetry
      typed_config:
        "@type": type.googleapis.com/envoy.config.trace.v3.OpenTelemetryConfig
        service_name: agent-gateway
        grpc_service: { envoy_grpc: { cluster_name: otel-collector } }
    custom_tags:
      # Names from the GenAI and MCP semantic conventions.
      - {
          tag: gen_ai.agent.name,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: a2a_agent }] } },
        }
      - {
          tag: gen_ai.tool.name,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_toolname }] } },
        }
      - {
          tag: gen_ai.prompt.name,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_promptname }] } },
        }
      - {
          tag: mcp.method.name,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_method }] } },
        }
      - {
          tag: mcp.protocol.version,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_version }] } },
        }
      - {
          tag: mcp.resource.uri,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_resource }] } },
        }
      # The conventions have no names for these.
      - {
          tag: waybill.a2a_method,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: a2a_method }] } },
        }
      - {
          tag: waybill.a2a_binding,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: a2a_binding }] } },
        }
      - {
          tag: waybill.a2a_version,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: a2a_version }] } },
        }
      - {
          tag: waybill.a2a_access,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: a2a_access }] } },
        }
      - {
          tag: waybill.mcp_servername,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_servername }] } },
        }
      - {
          tag: waybill.mcp_access,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: mcp_access }] } },
        }
      - {
          tag: waybill.reason,
          metadata: { kind: { request: {} }, metadata_key: { key: waybill, path: [{ key: reason }] } },
        }
clusters:
  - name: otel-collector
    type: STRICT_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: otel-collector
      endpoints:
        [
          {
            lb_endpoints:
              [{ endpoint: { address: { socket_address: { address: otel-collector, port_value: 4317 } } } }],
          },
        ]
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: { http2_protocol_options: {} }
