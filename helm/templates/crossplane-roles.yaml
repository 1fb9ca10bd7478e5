{{/* What the controller may do besides, when it serves Crossplane's API. */}}

{{- define "ack-batch.rules.crossplane" -}}
- apiGroups: [batch.aws.crossplane.io]
  resources: [jobs]
  verbs: [get, list, watch, create, patch]
- apiGroups: [batch.aws.crossplane.io]
  resources: [jobs/status]
  verbs: [patch]
{{- end }}

{{/* Events about cluster-scoped objects go to the default namespace. */}}
{{- define "ack-batch.rules.crossplane-events" -}}
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{/* It lists and watches none, and the garbage collector deletes them. */}}
{{- define "ack-batch.rules.crossplane-secrets" -}}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create, patch]
{{- end }}

{{- if .Values.crossplane.enabled }}
{{- $watched := include "ack-batch.watchNamespaces" . }}
{{- $grants := list (list "crossplane" "") }}
{{- if $watched }}
{{- $grants = append $grants (list "crossplane-events" "default") }}
{{- end }}
{{- range .Values.crossplane.secretNamespaces | uniq | default (splitList "," $watched) }}
{{- $grants = append $grants (list "crossplane-secrets" .) }}
{{- end }}
{{- include "ack-batch.grants" (list $ $grants) }}
{{- end }}
