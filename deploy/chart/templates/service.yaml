apiVersion: v1
kind: Service
metadata:
  {{- include "waybill.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "waybill.selector" . | nindent 4 }}
  ports:
    {{- range include "waybill.ports" . | fromJsonArray }}
    - { name: {{ .name }}, port: {{ .port }}, targetPort: {{ .name }}, appProtocol: {{ .appProtocol }} }
    {{- end }}
