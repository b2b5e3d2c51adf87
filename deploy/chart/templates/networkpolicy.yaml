{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "waybill.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "waybill.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $row := include "waybill.ports" . | fromJsonArray }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with get $.Values.networkPolicy $row.from }}
    - ports: [{ port: {{ $row.port }} }]
      from: {{ toJson . }}
    {{- end }}
    {{- end }}
{{- end }}
