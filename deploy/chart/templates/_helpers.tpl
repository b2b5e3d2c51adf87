{{- define "waybill.selector" -}}
app.kubernetes.io/name: waybill
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "waybill.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "waybill.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The config's text. A file is passed on as it is, so that Waybill's errors give its own line numbers. */}}
{{- define "waybill.config" -}}
{{- $config := .Values.config | default dict }}
{{- kindIs "string" $config | ternary $config (toYaml $config) }}
{{- end }}

{{/* "true" for an address to listen on that other pods can reach. */}}
{{- define "waybill.reachable" -}}
{{- if regexMatch `^(0\.0\.0\.0|\[::\]):\d+$` (toString .) }}true{{ end }}
{{- end }}

{{/* The rows of ports.yaml that are in use, as JSON. */}}
{{- define "waybill.ports" -}}
{{- $config := include "waybill.config" . | fromYaml }}
{{- with $config.Error }}{{ fail (printf "config is not a YAML mapping: %s" .) }}{{ end }}
{{- include "waybill.checkGate" . }}
{{- $rows := list }}
{{- range (.Files.Get "ports.yaml" | fromYaml).ports }}
  {{- if not .part }}
    {{- $rows = append $rows . }}
  {{- else if eq .name "gate" | ternary (include "waybill.hasGate" $) (hasKey $config .name) }}
    {{- $listen := dig "listen" "" (get $config .name | default dict) | toString }}
    {{- if not (include "waybill.reachable" $listen) }}
      {{- fail (printf "config: %s.listen cannot be reached from other pods; write 0.0.0.0:%v" .name .port) }}
    {{- end }}
    {{- $rows = append $rows (set . "port" (regexFind `\d+$` $listen | atoi)) }}
  {{- end }}
{{- end }}
{{- toJson $rows }}
{{- end }}
