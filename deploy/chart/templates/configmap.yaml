apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "waybill.metadata" . | nindent 2 }}
data:
  {{- dict "waybill.yaml" (include "waybill.config" .) | toYaml | nindent 2 }}
