{{/* What values.schema.json cannot check, or cannot explain. */}}
{{- define "ack-batch.validate" }}
{{- $values := .Values }}

{{- if eq (toString $values.enabled) "false" }}
  {{- fail "enabled=false leaves the chart out only where it is a dependency with `condition: ack-batch.enabled`. Add that to the parent's Chart.yaml." }}
{{- end }}

{{- if include "ack-batch.rolesOnly" . }}
  {{- if ne $values.installScope "namespace" }}
    {{- fail "Watching every namespace takes a ClusterRole. Set installScope=namespace, or rbac.clusterRoles=true." }}
  {{- end }}
  {{- if $values.rbac.aggregate }}
    {{- fail "Only ClusterRoles can be aggregated. Set rbac.aggregate=false, or rbac.clusterRoles=true." }}
  {{- end }}
  {{- if $values.requireTenantPolicy }}
    {{- fail "TenantPolicies are cluster-scoped. Set requireTenantPolicy=false, or rbac.clusterRoles=true." }}
  {{- end }}
  {{- if $values.crossplane.enabled }}
    {{- fail "Crossplane's Jobs are cluster-scoped. Set crossplane.enabled=false, or rbac.clusterRoles=true." }}
  {{- end }}
{{- end }}

{{- if not (regexMatch "^([0-9]{12})?$" (include "ack-batch.accountID" .)) }}
  {{- fail "aws.account_id is not the twelve digits of an AWS account. Put it in quotes, or use --set-string." }}
{{- end }}

{{- if not $values.leaderElection.enabled }}
  {{- if gt (int $values.deployment.replicas) 1 }}
    {{- fail "More than one replica needs leader election, or each would submit the same jobs. Set leaderElection.enabled=true, or deployment.replicas=1." }}
  {{- end }}
  {{- if and $values.deployment.strategy (ne ($values.deployment.strategy.type | default "") "Recreate") }}
    {{- fail "A rolling update runs two controllers at once. Set leaderElection.enabled=true, or remove deployment.strategy." }}
  {{- end }}
{{- end }}

{{- if not (regexMatch "^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" $values.clusterName) }}
  {{- fail (printf "clusterName %q cannot go into an owner tag. Use 1 to 63 letters, digits, dots, hyphens and underscores, such as prod-eu." $values.clusterName) }}
{{- end }}

{{- if not (regexMatch "^([a-z]+(-[a-z]+)+-[0-9]+)?$" $values.aws.region) }}
  {{- fail (printf "aws.region %q is not a region. Use a name such as us-west-2." $values.aws.region) }}
{{- end }}

{{- range $key := list "endpoint_url" "identity_endpoint_url" }}
  {{- $url := get $values.aws $key }}
  {{- if not (regexMatch "^(https?://.+)?$" $url) }}
    {{- fail (printf "aws.%s %q is not a URL. Start it with https://, or leave it empty." $key $url) }}
  {{- end }}
  {{- if and (hasPrefix "http://" $url) (not $values.aws.allow_unsafe_aws_endpoint_urls) }}
    {{- fail (printf "aws.%s is not encrypted. Use https://, or set aws.allow_unsafe_aws_endpoint_urls=true." $key) }}
  {{- end }}
{{- end }}

{{- if not (regexMatch "^(https?://.+)?$" (get ($values.proxy | default dict) "url")) }}
  {{- fail "proxy.url is not a URL. Start it with http:// or https://, or leave it empty." }}
{{- end }}

{{- range include "ack-batch.watchNamespaces" . | splitList "," | compact }}
  {{- if not (regexMatch "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$" .) }}
    {{- fail (printf "watchNamespace holds %q, which is not a namespace's name. Separate names with commas, as in team-a,team-b." .) }}
  {{- end }}
{{- end }}

{{- $placeholder := "%[A-Za-z][A-Za-z0-9_]*%" }}
{{- range $values.resourceTags }}
  {{- if not (regexMatch "^[^=,]+=[^,]*$" .) }}
    {{- fail (printf "resourceTags holds %q. Write each tag as its own key=value item, without commas." .) }}
  {{- end }}
  {{- $key := splitList "=" . | first | trim }}
  {{- if regexMatch "^((?i:aws:).*|batch\\.services\\.k8s\\.aws/(owner|uid|lineage))$" $key }}
    {{- fail (printf "resourceTags has the key %q, which is reserved. Use another." $key) }}
  {{- end }}
  {{- if regexMatch $placeholder $key }}
    {{- fail (printf "resourceTags has a placeholder in the key %q. Only a value can have one." $key) }}
  {{- end }}
  {{- $known := "%(CONTROLLER_(SERVICE|VERSION)|(K8S|KUBERNETES)_(NAMESPACE|RESOURCE_NAME)|K8S_RESOURCE_KIND|MANAGED_BY|KRO_VERSION|UTCNOW)%" }}
  {{- $literal := regexReplaceAll $known . "" }}
  {{- with regexFind $placeholder $literal }}
    {{- fail (printf "resourceTags has the unknown placeholder %s. The known ones are in docs/reference/flags.md." .) }}
  {{- end }}
  {{- if not (regexMatch "^\\s*[^=\\s][^=]{0,127}\\s*=\\s*(?s:.{0,256})\\s*$" $literal) }}
    {{- fail (printf "resourceTags has the tag %q. AWS takes 1 to 128 characters in a key, and 256 in a value." $key) }}
  {{- end }}
{{- end }}

{{- $kinds := include "ack-batch.kinds" . | fromYaml | keys | sortAlpha }}
{{- range $values.reconcile.resources }}
  {{- if not (has . $kinds) }}
    {{- fail (printf "reconcile.resources holds %q. Choose from %s, or leave it empty for all." . (join ", " $kinds)) }}
  {{- end }}
{{- end }}

{{- if and $values.crds.waitForAdoptedResources (not $values.crds.installShared) }}
  {{- fail "crds.waitForAdoptedResources changes a shared CRD, which this release does not install. Set it on the release that has crds.installShared=true." }}
{{- end }}

{{- if $values.crossplane.enabled }}
  {{- $home := include "ack-batch.crossplaneNamespace" . }}
  {{- $watched := include "ack-batch.watchNamespaces" . }}
  {{- if and $watched (not (has $home (splitList "," $watched))) }}
    {{- fail (printf "Crossplane's Jobs are carried out in the namespace %s, which is not watched. Add it to watchNamespace, or set crossplane.namespace." $home) }}
  {{- end }}
  {{- if and $values.reconcile.resources (not (has "Job" $values.reconcile.resources)) }}
    {{- fail "Crossplane's Jobs are carried out by native Jobs. Add Job to reconcile.resources." }}
  {{- end }}
{{- end }}

{{- if eq (int $values.deployment.containerPort) (int $values.deployment.healthPort) }}
  {{- fail "deployment.containerPort and deployment.healthPort are the same. Change one of them." }}
{{- end }}

{{- if and $values.metrics.prometheusRule.create (not (or $values.metrics.serviceMonitor.create $values.metrics.service.create)) }}
  {{- fail "The alert rules read metrics scraped through the metrics Service. Set metrics.serviceMonitor.create=true, or metrics.service.create=true if you scrape it yourself." }}
{{- end }}
{{- end }}
