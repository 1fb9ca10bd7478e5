# Replace the subnet and the security group with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: array
spec:
  type: MANAGED
  computeResources:
    type: FARGATE_SPOT
    maxvCPUs: 32
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: array
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: array}}
