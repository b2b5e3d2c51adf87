{{/* "true" when the gate is on: by its own key, or else by `auth`. */}}
{{- define "waybill.hasGate" -}}
{{- $config := include "waybill.config" . | fromYaml }}
{{- if hasKey $config "gate" | ternary (ne (toJson $config.gate) "false") (hasKey $config "auth") }}true{{ end }}
{{- end }}

{{/* "true" when the gate's store is a SQLite file. With no `store` key, it is. */}}
{{- define "waybill.sqlite" -}}
{{- $store := (include "waybill.config" . | fromYaml).store | default "" }}
{{- if and (include "waybill.hasGate" .) (kindIs "string" $store) (not (regexMatch `^(none$|postgres(ql)?://)` $store)) }}true{{ end }}
{{- end }}

{{/* Refuses a gate that would not start, or would lose its records or split them between pods. It names every need at once. */}}
{{- define "waybill.checkGate" -}}
{{- if include "waybill.hasGate" . }}
  {{- $config := include "waybill.config" . | fromYaml }}
  {{- $gate := kindIs "map" $config.gate | ternary $config.gate dict }}
  {{- $store := $config.store | default "" }}
  {{- $needs := list }}
  {{- if not (include "waybill.reachable" $gate.listen) }}
    {{- $needs = append $needs "gate.listen cannot be reached from other pods; write 0.0.0.0:9004" }}
  {{- end }}
  {{- if not (or $gate.meshTls ($config.tls).clientCa) }}
    {{- $needs = append $needs "the gate believes whoever connects; set tls with clientCa, or gate.meshTls: true if a mesh provides mutual TLS" }}
  {{- end }}
  {{- if include "waybill.sqlite" . }}
    {{- if or .Values.autoscaling.enabled (gt (int .Values.replicas) 1) }}
      {{- $needs = append $needs "a SQLite store serves one pod; set replicas=1 and no autoscaling, or use PostgreSQL with store: { env: NAME }" }}
    {{- end }}
    {{- if ne (dir $store) "/var/lib/waybill" }}
      {{- $needs = append $needs "a SQLite store must be on the chart's volume; write store: /var/lib/waybill/waybill.db" }}
    {{- end }}
  {{- else if eq (toString $store) "none" }}
    {{- if and (hasKey $config "auth") (not $gate.sealKey) }}
      {{- $needs = append $needs "with store: none, each pod would refuse the sessions of the others, even a single replica while it is replaced; write gate.sealKey: { env: NAME }, and set NAME from a Secret in env" }}
    {{- end }}
  {{- else if and (kindIs "string" $store) (regexMatch `://[^/]*:[^/]*@|[?&]password=` $store) }}
    {{- $needs = append $needs "the store's password would be in a ConfigMap; write store: { env: NAME }, and set NAME from a Secret in env" }}
  {{- end }}
  {{- $names := list }}
  {{- range .Values.env }}{{ $names = append $names .name }}{{ end }}
  {{- range $what, $secret := dict "the store's URL" $store "gate.sealKey" $gate.sealKey }}
    {{- if and (kindIs "map" $secret) $secret.env (not $.Values.envFrom) (not (has $secret.env $names)) }}
      {{- $needs = append $needs (printf "%s is in %s, which nothing sets; add it to env or envFrom" $what $secret.env) }}
    {{- end }}
  {{- end }}
  {{- if $needs }}
    {{- $cause := hasKey $config "gate" | ternary "the gate is on" "auth turns the gate on (gate: false turns it off, and callers then share their sessions and tasks)" }}
    {{- fail (printf "config: %s, and it cannot run as it is:\n- %s" $cause (join "\n- " $needs)) }}
  {{- end }}
{{- end }}
{{- end }}
