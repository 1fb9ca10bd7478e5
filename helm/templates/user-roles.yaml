{{/* Roles for people and pipelines. The chart grants them to nobody. */}}

{{- define "ack-batch.rules.user" -}}
- apiGroups: [batch.services.k8s.aws]
  resources: [adoptionsets, {{ include "ack-batch.kinds" . | fromYaml | values | sortAlpha | join ", " }}]
  verbs: [{{ .verbs }}]
- apiGroups: [services.k8s.aws]
  resources: [adoptedresources]
  verbs: [{{ .verbs }}]
{{- end }}

{{- $roles := dict "reader" "get, list, watch" "writer" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- range $namespace := include "ack-batch.watchNamespaces" . | splitList "," }}
{{- range $role, $verbs := $roles }}
{{- $name := printf "%s-%s" (include "ack-batch.qualifiedName" $) $role }}
{{- $rules := include "ack-batch.rules.user" (dict "verbs" $verbs) }}
{{- include "ack-batch.role" (dict "root" $ "name" $name "namespace" $namespace "rules" $rules) }}
{{- end }}
{{- end }}
