# Replace the subnet and the security group with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: fair-share
spec:
  type: MANAGED
  computeResources:
    type: FARGATE
    maxvCPUs: 64
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: SchedulingPolicy
metadata:
  name: fair-share
spec:
  fairsharePolicy:
    shareDecaySeconds: 3600
    # A lower weight gets more capacity.
    shareDistribution:
      - {shareIdentifier: production, weightFactor: 0.5}
      - {shareIdentifier: research*, weightFactor: 2}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: fair-share
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: fair-share}}
  # AWS cannot add a policy to a queue later.
  schedulingPolicyRef: {from: {name: fair-share}}
