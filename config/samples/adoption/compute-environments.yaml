# By name. The new object takes the name of the AdoptedResource.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: genomics-fargate
spec:
  aws:
    nameOrID: genomics-fargate
  kubernetes:
    group: batch.services.k8s.aws
    kind: ComputeEnvironment
---
# By ARN, which also gives the region.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: genomics-spot
spec:
  aws:
    arn: arn:aws:batch:us-west-2:111122223333:compute-environment/genomics-spot
  kubernetes:
    group: batch.services.k8s.aws
    kind: ComputeEnvironment
