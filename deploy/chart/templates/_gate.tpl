{{/* "true" when the gate's store is a SQLite file. With no `store` key, it is. */}}
{{- define "waybill.sqlite" -}}
{{- $config := include "waybill.config" . | fromYaml }}
{{- $store := $config.store | default "" }}
{{- if and (hasKey $config "gate") (kindIs "string" $store) (not (regexMatch `^(none$|postgres(ql)?://)` $store)) }}true{{ end }}
{{- end }}

{{/* Refuses a gate that would not start, or would lose its records or split them between pods. */}}
{{- define "waybill.checkGate" -}}
{{- $config := include "waybill.config" . | fromYaml }}
{{- $store := $config.store | default "" }}
{{- if hasKey $config "gate" }}
  {{- if not (or ($config.gate).meshTls ($config.tls).clientCa) }}
    {{- fail "config: the gate believes whoever connects; set tls with clientCa, or gate.meshTls: true if a mesh provides mutual TLS" }}
  {{- end }}
  {{- if include "waybill.sqlite" . }}
    {{- if or .Values.autoscaling.enabled (gt (int .Values.replicas) 1) }}
      {{- fail "config: a SQLite store serves one pod; set replicas=1 and no autoscaling, or use PostgreSQL with store: { env: NAME }" }}
    {{- end }}
    {{- if ne (dir $store) "/var/lib/waybill" }}
      {{- fail "config: a SQLite store must be on the chart's volume; write store: /var/lib/waybill/waybill.db" }}
    {{- end }}
  {{- else if kindIs "string" $store }}
    {{- if regexMatch `://[^/]*:[^/]*@|[?&]password=` $store }}
      {{- fail "config: the store's password would be in a ConfigMap; write store: { env: NAME }, and set NAME from a Secret in env" }}
    {{- end }}
  {{- else if and $store.env (not .Values.envFrom) }}
    {{- $names := list }}
    {{- range .Values.env }}{{ $names = append $names .name }}{{ end }}
    {{- if not (has $store.env $names) }}
      {{- fail (printf "config: the store's URL is in %s, which nothing sets; add it to env or envFrom" $store.env) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
