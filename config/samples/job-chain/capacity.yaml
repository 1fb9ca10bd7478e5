# Replace the subnet and the security group with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: job-chain
spec:
  type: MANAGED
  computeResources:
    type: FARGATE
    maxvCPUs: 16
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: job-chain
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: job-chain}}
