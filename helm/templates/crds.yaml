{{/*
The CRDs are templates, because Helm never upgrades what is in a chart's crds/ folder.
Deleting a CRD deletes all its objects, so Helm and Argo CD are both told to keep them.
*/}}
{{- define "ack-batch.keptCRD" }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
---
{{ merge . (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}

{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- include "ack-batch.keptCRD" ($.Files.Get $path | fromYaml) }}
{{- end }}
{{- end }}

{{- if and .Values.crossplane.enabled .Values.crossplane.installCRD }}
{{- include "ack-batch.keptCRD" (.Files.Get "files/crds/crossplane/batch.aws.crossplane.io_jobs.yaml" | fromYaml) }}
{{- end }}

{{- if .Values.crds.installShared }}
{{- range $path, $_ := .Files.Glob "files/crds/common/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- /* One that another chart installed first stays that chart's. */}}
{{- $existing := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $owner := dig "metadata" "annotations" dict $existing }}
{{- $ours := and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- $waits := and $.Values.crds.waitForAdoptedResources (eq $crd.spec.names.kind "AdoptedResource") }}
{{- if and $waits $existing (not $ours) }}
{{- fail "crds.waitForAdoptedResources changes the CRD of AdoptedResources, which is another chart's. Turn it off." }}
{{- end }}
{{- if $waits }}
{{- $status := (first $crd.spec.versions).schema.openAPIV3Schema.properties.status }}
{{- $_ := set $status "default" (dict "conditions" list "observedGeneration" -1) }}
{{- $_ := set $status.properties "observedGeneration" (dict "type" "integer" "format" "int64" "description" "The generation of the request that this status is about.") }}
{{- end }}
{{- if or (not $existing) $ours }}
{{- include "ack-batch.keptCRD" $crd }}
{{- end }}
{{- end }}
{{- end }}
