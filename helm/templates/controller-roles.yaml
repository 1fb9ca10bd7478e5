{{/* All that the controller may do, but for crossplane-roles.yaml. It can delete only jobs, for a TTL or a Crossplane Job, and read no Secret. */}}

{{- define "ack-batch.rules.objects" -}}
{{- $resources := include "ack-batch.kinds" . | fromYaml | values | sortAlpha -}}
- apiGroups: [batch.services.k8s.aws]
  resources: [{{ join ", " $resources }}]
  verbs: [get, list, watch, create, patch]
- apiGroups: [batch.services.k8s.aws]
  resources: [{{ join "/status, " $resources }}/status]
  verbs: [patch, update]
- apiGroups: [batch.services.k8s.aws]
  resources: [adoptionsets]
  verbs: [get, list, watch]
- apiGroups: [batch.services.k8s.aws]
  resources: [adoptionsets/status]
  verbs: [patch, update]
- apiGroups: [batch.services.k8s.aws]
  resources: [jobs, servicejobs]
  verbs: [delete]
- apiGroups: [services.k8s.aws]
  resources: [adoptedresources]
  verbs: [get, list, watch]
- apiGroups: [services.k8s.aws]
  resources: [adoptedresources/status]
  verbs: [patch, update]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{/* These choose an object's account, region, defaults and permissions, and are cluster-scoped. */}}
{{- define "ack-batch.rules.tenants" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [services.k8s.aws]
  resources: [iamroleselectors]
  verbs: [get, list, watch]
- apiGroups: [batch.services.k8s.aws]
  resources: [tenantpolicies]
  verbs: [get, list, watch]
{{- end }}

{{/* The objects of other ACK controllers that a spec can refer to. */}}
{{- define "ack-batch.rules.references" -}}
- apiGroups: [ec2.services.k8s.aws]
  resources: [launchtemplates, securitygroups, subnets]
  verbs: [get, list, watch]
- apiGroups: [efs.services.k8s.aws]
  resources: [accesspoints, filesystems]
  verbs: [get, list, watch]
- apiGroups: [eks.services.k8s.aws]
  resources: [clusters]
  verbs: [get, list, watch]
- apiGroups: [iam.services.k8s.aws]
  resources: [instanceprofiles, roles]
  verbs: [get, list, watch]
{{- end }}

{{/* In a Role, this allows reading just the Namespace that the Role is in. */}}
{{- define "ack-batch.rules.namespace" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- end }}

{{- define "ack-batch.rules.accounts" -}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [ack-role-account-map]
  verbs: [get, list, watch]
{{- end }}

{{/* RBAC cannot limit create by name. */}}
{{- define "ack-batch.rules.lease" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "ack-batch.leaseName" . | quote }}]
  verbs: [get, update]
{{- end }}

{{- /* In cluster scope the list holds one empty name, which makes a ClusterRole. */}}
{{- $rolesOnly := include "ack-batch.rolesOnly" . }}
{{- $grants := list (list "accounts" .Release.Namespace) }}
{{- if not $rolesOnly }}
{{- $grants = prepend $grants (list "tenants" "") }}
{{- end }}
{{- range include "ack-batch.watchNamespaces" . | splitList "," }}
{{- $grants = append $grants (list "objects" .) }}
{{- if get ($.Values.rbac | default dict) "ackReferences" }}
{{- $grants = append $grants (list "references" .) }}
{{- end }}
{{- if $rolesOnly }}
{{- $grants = append $grants (list "namespace" .) }}
{{- end }}
{{- end }}
{{- if .Values.leaderElection.enabled }}
{{- $grants = append $grants (list "lease" (.Values.leaderElection.namespace | default .Release.Namespace)) }}
{{- end }}

{{- include "ack-batch.grants" (list $ $grants) }}
