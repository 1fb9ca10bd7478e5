# Health checks, as a patch for Argo CD's own ConfigMap:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file config/argocd/argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.services.k8s.aws_AdoptedResource: &health |
    local status = obj.status or {}

    -- Conditions about an earlier spec say nothing of this one. An AdoptedResource may record no generation.
    local dated = obj.kind ~= "AdoptedResource" or status.observedGeneration ~= nil
    local stale = dated and status.observedGeneration ~= obj.metadata.generation
    local health = {status = "Progressing", message = "Waiting for ack-batch to look at this object."}
    if stale then
      return health
    end

    local advisory = nil
    for _, condition in ipairs(status.conditions or {}) do
      local holds = condition.status == "True"
      if condition.type == "ACK.Terminal" and holds then
        return {status = "Degraded", message = condition.message}
      elseif condition.type == "ACK.Advisory" and holds then
        advisory = condition.message
      elseif condition.type == "Ready" then
        health.message = condition.message
        if holds then
          health.status = "Healthy"
        elseif condition.reason == "Paused" then
          health.status = "Suspended"
        end
      end
    end

    -- An annotation has no generation, so a refresh that is yet to be sent shows only by its value.
    local asked = (obj.metadata.annotations or {})["batch.services.k8s.aws/refresh"] or ""
    local due = status.refresh ~= nil and asked ~= "" and (asked ~= status.refresh.value or status.refresh.unconfirmed)
    if health.status == "Healthy" and advisory ~= nil then
      health.message = advisory
    elseif health.status == "Healthy" and due then
      return {status = "Progressing", message = "Waiting for ack-batch to begin the refresh."}
    end
    return health
  resource.customizations.health.batch.services.k8s.aws_ComputeEnvironment: *health
  resource.customizations.health.batch.services.k8s.aws_SchedulingPolicy: *health
  resource.customizations.health.batch.services.k8s.aws_JobQueue: *health
  resource.customizations.health.batch.services.k8s.aws_JobDefinition: *health
  resource.customizations.health.batch.services.k8s.aws_Job: *health
  resource.customizations.health.batch.services.k8s.aws_ConsumableResource: *health
  resource.customizations.health.batch.services.k8s.aws_ServiceEnvironment: *health
  resource.customizations.health.batch.services.k8s.aws_QuotaShare: *health
  resource.customizations.health.batch.services.k8s.aws_ServiceJob: *health
  resource.customizations.health.batch.services.k8s.aws_AdoptionSet: *health
  # It has no status, for which a wildcard check of ACK's groups would wait for ever.
  resource.customizations.health.batch.services.k8s.aws_TenantPolicy: |
    return {status = "Healthy", message = "A TenantPolicy has no status."}
