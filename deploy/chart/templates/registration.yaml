{{- with (include "waybill.config" . | fromYaml).registration }}
{{- $gateway := .gateway | default "agents" }}
{{- $namespace := required "config: registration needs the Gateway's namespace" .namespace }}
{{- $service := printf "%s.%s.svc:9002" $.Release.Name $.Release.Namespace }}
{{- $named := .waybill | default "waybill:9002" }}
{{- if not (or (eq $named $service) (and (eq $named (printf "%s:9002" $.Release.Name)) (eq $namespace $.Release.Namespace))) }}
  {{- fail (printf "config: the wiring would call another Service than this release's; write registration.waybill: %s" $service) }}
{{- end }}
{{- /* Cluster roles of two releases must not share a name. */}}
{{- $name := printf "%s.%s" $.Release.Name $.Release.Namespace }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $.Release.Name "namespace" $.Release.Namespace) }}
{{- $write := list "list" "watch" "create" "patch" "delete" }}
{{- if $.Values.registration.installDefinitions }}
{{ $.Files.Get "definitions.yaml" }}
---
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "waybill.metadata" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $name | quote }} }
rules:
  - { apiGroups: [waybill.internal], resources: [a2aagents, mcpservers], verbs: [list, watch] }
  - { apiGroups: [waybill.internal], resources: [a2aagents/status, mcpservers/status], verbs: [patch] }
  - { apiGroups: [""], resources: [namespaces, services], verbs: [list, watch] }
  # A route in the Gateway's namespace needs a grant in the namespace of its Service.
  - { apiGroups: [gateway.networking.k8s.io], resources: [referencegrants], verbs: {{ toJson $write }} }
  {{- if $.Values.registration.readSecrets }}
  - { apiGroups: [""], resources: [secrets], verbs: [get] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ $name | quote }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name | quote }} }
subjects: {{ toJson $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{ $name | quote }}, namespace: {{ $namespace | quote }} }
rules:
  - { apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: {{ toJson $write }} }
  {{- if eq .platform "istio" }}
  - { apiGroups: [networking.istio.io], resources: [envoyfilters, destinationrules, serviceentries], verbs: {{ toJson $write }} }
  {{- else }}
  - apiGroups: [gateway.envoyproxy.io]
    resources: [envoyextensionpolicies, envoypatchpolicies, backendtrafficpolicies, envoyproxies, httproutefilters, backends]
    verbs: {{ toJson $write }}
  {{- end }}
  # Kubernetes cannot narrow create to one name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ printf "%s-waybill" $gateway | quote }}], verbs: [get, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $name | quote }}, namespace: {{ $namespace | quote }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name | quote }} }
subjects: {{ toJson $subjects }}
---
# Whoever may edit a namespace may then publish from it, if it is selected.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s.publish" $name | quote }}
  labels: { rbac.authorization.k8s.io/aggregate-to-edit: "true", rbac.authorization.k8s.io/aggregate-to-admin: "true" }
rules:
  - { apiGroups: [waybill.internal], resources: [a2aagents, mcpservers], verbs: [get, list, watch, create, update, patch, delete] }
{{- end }}
