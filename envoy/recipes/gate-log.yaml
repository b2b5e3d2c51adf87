# The gate's fields in the access log. `waybill envoy-config` includes this when the gate is on.
http_connection_manager:
  access_log:
    - name: waybill.log
      typed_config:
        log_format:
          json_format:
            a2a_task_id: "%DYNAMIC_METADATA(waybill:a2a_task_id)%"
            a2a_context_id: "%DYNAMIC_METADATA(waybill:a2a_context_id)%"
            a2a_task_state: "%DYNAMIC_METADATA(waybill:a2a_task_state)%"
            a2a_events: "%DYNAMIC_METADATA(waybill:a2a_events)%"
            a2a_duplicate: "%DYNAMIC_METADATA(waybill:a2a_duplicate)%"
            a2a_outcome: "%DYNAMIC_METADATA(waybill:a2a_outcome)%"
            mcp_outcome: "%DYNAMIC_METADATA(waybill:mcp_outcome)%"
            rpc_error_code: "%DYNAMIC_METADATA(waybill:rpc_error_code)%"
            approval_id: "%DYNAMIC_METADATA(waybill:approval_id)%"
