{{- $metadata := include "waybill.metadata" . | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ merge (dict "labels" .Values.serviceMonitor.labels) $metadata | toJson }}
spec:
  # The alerts and the dashboard look for job="waybill", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "waybill.selector" . | nindent 6 }}
  endpoints: [{ port: admin }]
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ merge (dict "labels" .Values.prometheusRule.labels) $metadata | toJson }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "name" (print .Release.Name "-dashboard") "labels" .Values.dashboard.labels) $metadata | toJson }}
data:
  waybill.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
