# Read-only: the object reports drift, and never changes or deletes anything in AWS.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: research-fair-share
spec:
  aws:
    nameOrID: research-fair-share
  kubernetes:
    group: batch.services.k8s.aws
    kind: SchedulingPolicy
    metadata:
      annotations:
        services.k8s.aws/read-only: "true"
