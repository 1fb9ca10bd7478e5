# The capacity that the platform team owns. Replace the subnet and the security group with yours.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: TenantPolicy
metadata:
  name: platform
spec:
  namespaceSelector: {names: [platform]}
  manage:
    ComputeEnvironment: ["*"]
    JobQueue: ["*"]
  roles: ["*"]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: shared
  namespace: platform
spec:
  computeResources:
    type: FARGATE
    maxvCPUs: 256
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: shared
  namespace: platform
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: shared}}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: onco-urgent
  namespace: platform
spec:
  priority: 100
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: shared}}
