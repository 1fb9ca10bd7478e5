{{/* Roles for people and pipelines. The chart grants them to nobody, unless they are aggregated. */}}

{{- define "ack-batch.rules.user" -}}
- apiGroups: [batch.services.k8s.aws]
  resources: [adoptionsets, {{ include "ack-batch.kinds" . | fromYaml | values | sortAlpha | join ", " }}]
  verbs: [{{ .verbs }}]
- apiGroups: [services.k8s.aws]
  resources: [adoptedresources]
  verbs: [{{ .verbs }}]
{{- end }}

{{- $roles := dict "reader" "get, list, watch" "writer" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- $aggregate := get (.Values.rbac | default dict) "aggregate" }}
{{- $namespaces := include "ack-batch.watchNamespaces" . | splitList "," }}
{{- range $namespace := $aggregate | empty | ternary $namespaces (append $namespaces "" | uniq) }}
{{- range $role, $verbs := $roles }}
{{- $name := printf "%s-%s" (include "ack-batch.qualifiedName" $) $role }}
{{- $rules := include "ack-batch.rules.user" (dict "verbs" $verbs) }}
{{- $labels := dict }}
{{- if and $aggregate (not $namespace) }}
{{- $labels = dict (printf "rbac.authorization.k8s.io/aggregate-to-%s" (eq $role "reader" | ternary "view" "edit")) "true" }}
{{- end }}
{{- include "ack-batch.role" (dict "root" $ "name" $name "namespace" $namespace "rules" $rules "labels" $labels) }}
{{- end }}
{{- end }}
