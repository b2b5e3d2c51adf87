{{- if include "waybill.sqlite" . }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "waybill.metadata" . | nindent 2 }}
  # It holds the audit trail, so it outlives the release.
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ .Values.storage.size | quote }} } }
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
