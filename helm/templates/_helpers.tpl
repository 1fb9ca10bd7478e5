{{/* The Batch kinds and their resources. A new kind is one more line here. */}}
{{- define "ack-batch.kinds" -}}
ComputeEnvironment: computeenvironments
ConsumableResource: consumableresources
Job: jobs
JobDefinition: jobdefinitions
JobQueue: jobqueues
QuotaShare: quotashares
SchedulingPolicy: schedulingpolicies
ServiceEnvironment: serviceenvironments
ServiceJob: servicejobs
{{- end }}

{{/* A subchart's name is its alias, which may have capitals and underscores. */}}
{{- define "ack-batch.name" -}}
{{ .Values.nameOverride | default (lower .Chart.Name | replace "_" "-") | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough for "-metrics" to fit in a Service's name. A hash keeps long names apart. */}}
{{- define "ack-batch.fullname" -}}
{{- $name := include "ack-batch.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- $full = .Values.fullnameOverride | default $full }}
{{- if gt (len $full) 55 }}
{{- printf "%s-%s" (trunc 46 $full | trimSuffix "-") (sha256sum $full | trunc 8) }}
{{- else }}
{{- $full }}
{{- end }}
{{- end }}

{{/* For objects outside the release's namespace, where releases of the same name could meet. */}}
{{- define "ack-batch.qualifiedName" -}}
{{ include "ack-batch.fullname" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "ack-batch.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (printf "%s-controller" (include "ack-batch.fullname" . | trimSuffix "-controller")) }}
{{- end }}

{{- define "ack-batch.leaseName" -}}
{{ .Values.leaderElection.id | default (include "ack-batch.qualifiedName" .) }}
{{- end }}

{{/* Comma-separated, and empty for all. */}}
{{- define "ack-batch.watchNamespaces" -}}
{{- if eq .Values.installScope "namespace" }}
{{- regexSplit " *, *" (trim .Values.watchNamespace) -1 | compact | uniq | join "," | default .Release.Namespace }}
{{- end }}
{{- end }}

{{/* Empty unless there are to be no ClusterRoles. An upgrade with --reuse-values may lack rbac. */}}
{{- define "ack-batch.rolesOnly" -}}
{{- if not (dig "clusterRoles" true (.Values.rbac | default dict)) }}true{{ end }}
{{- end }}

{{/* Helm reads twelve digits without quotes as a number. */}}
{{- define "ack-batch.accountID" -}}
{{- with .Values.aws.account_id }}{{ kindIs "string" . | ternary . (int64 .) }}{{ end }}
{{- end }}

{{- define "ack-batch.selectorLabels" -}}
app.kubernetes.io/name: {{ include "ack-batch.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ack-batch.labels" -}}
{{ include "ack-batch.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 }}
{{- end }}

{{/* The usual labels and a user's, from (list $ labels). Ours win, because selectors need them. */}}
{{- define "ack-batch.labelsWith" -}}
{{ merge (include "ack-batch.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{/*
A Role in .namespace, or a ClusterRole if that is empty, with .name, .rules and any further .labels.
With .bind it is granted to the controller.
*/}}
{{- define "ack-batch.role" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "ack-batch.labelsWith" (list .root (merge dict (.labels | default dict) (.root.Values.role.labels | default dict))) | nindent 4 }}
rules:
  {{- .rules | nindent 2 }}
{{- if .bind }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "ack-batch.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "ack-batch.serviceAccountName" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
{{- end }}

{{/* The controller's roles, from (list $ grants). A grant is the name of some rules, and a namespace. */}}
{{- define "ack-batch.grants" }}
{{- $root := first . }}
{{- range last . }}
{{- $name := printf "%s-%s" (include "ack-batch.qualifiedName" $root) (first .) }}
{{- $rules := include (printf "ack-batch.rules.%s" (first .)) $root }}
{{- include "ack-batch.role" (dict "root" $root "name" $name "namespace" (last .) "rules" $rules "bind" true) }}
{{- end }}
{{- end }}

{{- define "ack-batch.crossplaneNamespace" -}}
{{ .Values.crossplane.namespace | default .Release.Namespace }}
{{- end }}
